//! Starting states, drawn from named Philox streams. A body depends only on the seed and on its row.

mod cluster;
mod king;
mod kroupa;
mod plummer;

pub use cluster::{Model, Units, draw_cluster, scale_to_equilibrium};
pub use king::King;
pub use kroupa::Kroupa;
