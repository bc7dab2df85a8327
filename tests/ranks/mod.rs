//! Work that ranks share, with threads for the ranks. `tests/mpi` runs the program under a real MPI.

mod cards;
mod failures;
mod gravity;
mod orbits;

use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use mote::Device;
use mote::follower::{enlist, follow};
use mote::parallel::{Ranks, Reduction, Share, Transport};

/// Every rank puts its words on one board, and reads the others'.
struct Threads {
    rank: usize,
    board: Arc<(Barrier, Mutex<Vec<Vec<u64>>>)>,
}

impl Threads {
    fn swap(&self, words: &[u64]) -> Vec<Vec<u64>> {
        let (barrier, board) = &*self.board;
        board.lock().unwrap()[self.rank] = words.to_vec();
        barrier.wait();
        let all = board.lock().unwrap().clone();
        barrier.wait();
        assert!(all.iter().all(|others| others.len() == words.len()), "MPI would hang or overrun");
        all
    }
}

impl Transport for Threads {
    fn reduce(&self, numbers: &mut [f64], reduction: Reduction) {
        let all = self.swap(bytemuck::cast_slice(numbers));
        let join = if reduction == Reduction::Sum { |a, b| a + b } else { f64::max };
        for (place, number) in numbers.iter_mut().enumerate() {
            *number = all.iter().map(|words| f64::from_bits(words[place])).reduce(join).unwrap();
        }
    }

    fn broadcast(&self, words: &mut [u64], from: u32) {
        let all = self.swap(words);
        words.copy_from_slice(&all[from as usize]);
    }
}

/// Dismisses the followers even if the leader's test fails.
struct Leader(Ranks);

impl Drop for Leader {
    fn drop(&mut self) {
        self.0.dismiss(0).ok();
    }
}

/// Runs `lead` as rank 0 of `count`, and `serve` as each of the others.
fn with_followers<T>(count: u32, serve: impl Fn(&Ranks) + Sync, lead: impl FnOnce(&Ranks) -> T) -> T {
    let board = Arc::new((Barrier::new(count as usize), Mutex::new(vec![Vec::new(); count as usize])));
    let rank =
        |rank| Ranks::new(Share { rank, count }, Threads { rank: rank as usize, board: board.clone() });
    thread::scope(|scope| {
        for ranks in (1..count).map(rank) {
            let serve = &serve;
            scope.spawn(move || serve(&ranks));
        }
        lead(&Leader(rank(0)).0)
    })
}

/// Follows on `device` as the program does.
fn serve_on(device: &Device, ranks: &Ranks) {
    ranks.fail(&follow(ranks, |_| Ok(device.clone())).unwrap_err().to_string());
}

/// Runs `lead` as rank 0 of `count`, all on one device.
fn on_ranks<T>(device: &Device, count: u32, lead: impl FnOnce(&Ranks) -> T) -> T {
    let enlisted = |ranks: &Ranks| {
        enlist(ranks, device).unwrap();
        lead(ranks)
    };
    with_followers(count, |ranks| serve_on(device, ranks), enlisted)
}
