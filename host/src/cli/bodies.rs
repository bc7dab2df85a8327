//! The file of bodies that a command reads.

use std::path::Path;

use crate::Result;
use crate::formats::{Bodies, Columns, read_bodies};

#[derive(clap::Args)]
#[group(id = "bodies")]
pub struct Arguments {
    /// What each column of a table or npy array holds, such as x,y,z,vx,vy,vz,m. `_` skips one.
    #[arg(long, value_name = "NAMES")]
    columns: Option<Columns>,
}

impl Arguments {
    pub fn read(&self, path: &Path) -> Result<Bodies> {
        let bodies = read_bodies(path, self.columns)?;
        if bodies.particles.is_empty() {
            log::warn!("{} holds no bodies", path.display());
        }
        Ok(bodies)
    }
}

/// The part of an opening line that tells how columns were taken by position.
pub fn columns_clause(by_position: Option<Columns>) -> String {
    by_position.map_or(String::new(), |columns| format!("; columns by position: {columns}"))
}
