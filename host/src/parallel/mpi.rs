//! Ranks that an MPI launcher has started.

use std::thread;

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

use super::{Ranks, Reduction, Share, Transport};
use crate::error::require;
use crate::{Error, Result};

/// MPI counts in an `i32`, and some of its algorithms count bytes.
const MOST_WORDS: usize = 1 << 27;

/// Keeps MPI open. Its ranks are for the thread that joined.
pub struct Job {
    /// The world.
    pub ranks: Ranks,
    /// This rank's number among those of its node.
    pub place_on_node: u32,
    universe: Universe,
}

impl Job {
    /// Waits for the other ranks, of which the launcher has said that there are `count` in all.
    pub fn join(count: u32) -> Result<Self> {
        let opened = mpi::initialize_with_threading(Threading::Funneled);
        let (universe, _) =
            opened.ok_or_else(|| Error::Invalid("this process has used MPI before".into()))?;
        let world = universe.world();
        let share = Share { rank: world.rank() as u32, count: world.size() as u32 };
        require!(
            share.count == count,
            "the launcher's variables say {count} ranks, but MPI sees {}: use srun --mpi=pmix, or the mpirun of the MPI \
             that mote was built with",
            share.count
        );
        let place_on_node = world.split_shared(world.rank()).rank() as u32;
        Ok(Self { ranks: Ranks::new(share, World), place_on_node, universe })
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // Closing MPI would wait for ranks that wait for this one.
        if thread::panicking() {
            self.universe.world().abort(1);
        }
    }
}

struct World;

impl Transport for World {
    fn reduce(&self, numbers: &mut [f64], reduction: Reduction) {
        let operation = match reduction {
            Reduction::Sum => SystemOperation::sum(),
            Reduction::Max => SystemOperation::max(),
        };
        for part in numbers.chunks_mut(MOST_WORDS) {
            SimpleCommunicator::world().all_reduce_into(&part.to_vec(), part, operation);
        }
    }

    fn broadcast(&self, words: &mut [u64], from: u32) {
        for part in words.chunks_mut(MOST_WORDS) {
            SimpleCommunicator::world().process_at_rank(from as i32).broadcast_into(part);
        }
    }
}
