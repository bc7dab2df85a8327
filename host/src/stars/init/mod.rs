//! Starting states, drawn from named Philox streams. A body depends only on the seed and on its row.

mod binaries;
mod cluster;
mod king;
mod kroupa;
mod plummer;

pub use binaries::Binaries;
pub use cluster::{Cluster, ClusterSettings, Model, Units};
pub use king::King;
pub use kroupa::Kroupa;
