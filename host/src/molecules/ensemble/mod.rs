//! Several runs on one device, each with a thread and a stream of its own, and exchanges among them.

mod exchange;
mod exchange_log;
mod ladder;
mod sharing;

pub use exchange::{Candidate, Exchange, ExchangeOptions};
pub use ladder::Ladder;
pub use sharing::{fit_together, side_by_side, take_turns};
