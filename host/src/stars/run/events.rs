//! What happens to stars, by their ids.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(super) const HEADER: &str = "time,kind,star,other,former,energy\n";

/// Something that happened to a star.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// When. An escape has the time at which it was noticed.
    pub time: f64,
    /// What.
    pub kind: EventKind,
    /// The star that has changed its partner, has absorbed another, or has left.
    pub star: u64,
    /// Its new partner, or the star that it has absorbed.
    pub other: Option<u64>,
    /// Its partner before an exchange.
    pub former: Option<u64>,
    /// What a collision has taken from the system.
    pub energy: Option<f64>,
}

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    /// Two stars have merged.
    Collision,
    /// A binary has changed a member.
    Exchange,
    /// A star has left the cluster.
    Escape,
}

impl EventKind {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Collision, Self::Exchange, Self::Escape];

    /// As the log spells it.
    pub fn name(self) -> &'static str {
        ["collision", "exchange", "escape"][self as usize]
    }
}

impl Event {
    /// Whether both tell of the same, though their times and energies may differ by a step's error.
    fn is_same_as(&self, event: &Self) -> bool {
        *self == Self { time: self.time, energy: self.energy, ..*event }
    }

    pub(super) fn line(&self) -> String {
        let [other, former] =
            [self.other, self.former].map(|id| id.map_or(String::new(), |id| id.to_string()));
        let energy = self.energy.map_or(String::new(), |energy| format!("{energy:?}"));
        format!("{:?},{},{},{other},{former},{energy}\n", self.time, self.kind.name(), self.star)
    }
}

/// The stars whose escape has been reported.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Escaped(BTreeSet<u64>);

impl Escaped {
    /// An event for each of `ids` that has had none.
    pub fn add(&mut self, time: f64, ids: &[u64]) -> Vec<Event> {
        let kind = EventKind::Escape;
        let new = ids.iter().filter(|&&id| self.0.insert(id));
        new.map(|&star| Event { time, kind, star, other: None, former: None, energy: None }).collect()
    }
}

/// The events of a run that keeps them in memory. Names here are part of a saved run's format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EventLog {
    confirmed: Vec<Event>,
    /// The events that a snapshot has shown, and that the steps have yet to reach.
    foreseen: Vec<Event>,
    /// The events, confirmed or foreseen, that have come since a call last returned.
    news: Vec<Event>,
    escaped: Escaped,
}

impl EventLog {
    pub fn confirm(&mut self, events: Vec<Event>) {
        for event in events {
            match self.foreseen.iter().position(|known| known.is_same_as(&event)) {
                Some(place) => drop(self.foreseen.remove(place)),
                None => self.news.push(event),
            }
            self.confirmed.push(event);
        }
    }

    pub fn foresee(&mut self, pending: &[Event]) {
        let is_new = |event: &&Event| !self.foreseen.iter().any(|known| known.is_same_as(event));
        self.news.extend(pending.iter().filter(is_new));
        self.foreseen = pending.into();
    }

    pub fn add_escapes(&mut self, time: f64, ids: &[u64]) {
        let escapes = self.escaped.add(time, ids);
        self.confirm(escapes);
    }

    pub fn has_news_of(&self, kinds: &[EventKind]) -> bool {
        self.news.iter().any(|event| kinds.contains(&event.kind))
    }

    /// The other news is dropped.
    pub fn take_news_of(&mut self, kinds: &[EventKind]) -> Vec<Event> {
        self.news.drain(..).filter(|event| kinds.contains(&event.kind)).collect()
    }

    pub fn all(&self) -> Vec<Event> {
        [&self.confirmed[..], &self.foreseen].concat()
    }
}
