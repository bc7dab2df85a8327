//! What happens to stars in groups.

/// Something that happened at one time. Stars are rows of the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    /// When.
    pub time: f64,
    /// What.
    pub kind: EventKind,
}

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventKind {
    /// A binary has come out of an encounter with other members than it had before.
    Exchange {
        /// The binary as it is now.
        pair: [u32; 2],
        /// The former partner of `pair[0]`.
        former: u32,
    },
    /// Two stars have touched, and are one from now on.
    Collision {
        /// The heavier, whose row the merged star keeps.
        survivor: u32,
        /// The other.
        absorbed: u32,
        /// The energy that the system has lost by it. It is negative for a bound pair.
        energy: f64,
    },
}
