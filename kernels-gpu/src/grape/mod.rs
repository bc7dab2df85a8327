//! Gravity at a few sinks, with little delay.
