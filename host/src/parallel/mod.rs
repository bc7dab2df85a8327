//! Processes that share one piece of work. Rank 0 leads: it alone reads, decides and writes. The others follow its orders.
//!
//! Every exchange opens with the same small reduction, in which each rank says what it is about to do. A rank that has
//! failed joins that whatever the others wait for, so an error reaches them all and nobody hangs.

#[cfg(feature = "mpi")]
pub mod mpi;

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;

use crate::{Error, Result};

/// How the ranks' numbers become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// The largest.
    Max,
}

/// What carries the messages. All ranks make the same calls, with slices of the same length.
pub trait Transport: Send + Sync {
    /// Gives every rank the same reduction of each number.
    fn reduce(&self, numbers: &mut [f64], reduction: Reduction);

    /// Gives every rank the words of rank `from`.
    fn broadcast(&self, words: &mut [u64], from: u32);
}

/// One of `count` equal parts of some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// Which part, from 0.
    pub rank: u32,
    /// How many there are.
    pub count: u32,
}

impl Share {
    /// All the work.
    pub const WHOLE: Self = Self { rank: 0, count: 1 };

    /// This part of `0..len`. It may be empty.
    pub(crate) fn of(self, len: u32) -> Range<u32> {
        let edge = |rank: u32| (u64::from(len) * u64::from(rank)).div_ceil(self.count.into()) as u32;
        edge(self.rank)..edge(self.rank + 1)
    }

    /// This part of the rows of a triangle, whose first row has `len` entries. All parts but the last are whole `grain`s.
    pub(crate) fn of_triangle(self, len: u32, grain: u32) -> Range<u32> {
        let edge = |rank: u32| {
            let rows = f64::from(len) * (1.0 - (1.0 - f64::from(rank) / f64::from(self.count)).sqrt());
            if rank == self.count { len } else { len.min((rows / f64::from(grain)).round() as u32 * grain) }
        };
        edge(self.rank)..edge(self.rank + 1)
    }
}

/// What the leader can ask for. The modules that order a task say what numbers go with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Task {
    OpenDevice,
    LoadGravity,
    Evaluate,
    FindNeighbours,
    LoadOrbits,
    Step,
    SideStep,
    CorrectedStep,
    Survey,
}

impl Task {
    const ALL: [Self; 9] = {
        use Task::*;
        [OpenDevice, LoadGravity, Evaluate, FindNeighbours, LoadOrbits, Step, SideStep, CorrectedStep, Survey]
    };
}

/// Why no more exchanges can be made.
enum Ending {
    /// The leader is done, with this exit status.
    Dismissed(u8),
    Failed {
        rank: u32,
        reason: String,
    },
    OutOfStep,
}

/// What a rank says at the start of an exchange. Zeros say nothing.
#[derive(Clone, Copy, Default)]
struct Intent {
    /// Names the exchange. All ranks must give the same.
    purpose: u32,
    /// The bytes that the sender has.
    len: usize,
    /// One more than the leader's exit status.
    dismissal: u16,
    /// How many ranks there are from the first that has failed on.
    failure: u32,
}

struct Link {
    transport: Box<dyn Transport>,
    share: Share,
    ending: OnceLock<Ending>,
    exchanges: AtomicU64,
    bytes: AtomicU64,
}

/// This process's place among the ranks. Clones share it, and the default is a process on its own.
#[derive(Clone, Default)]
pub struct Ranks(Option<Arc<Link>>);

impl Ranks {
    /// One of several ranks.
    pub fn new(share: Share, transport: impl Transport + 'static) -> Self {
        let (ending, exchanges, bytes) = Default::default();
        Self(Some(Arc::new(Link { transport: Box::new(transport), share, ending, exchanges, bytes })))
    }

    /// This rank's number, and the number of ranks.
    pub fn share(&self) -> Share {
        self.0.as_ref().map_or(Share::WHOLE, |link| link.share)
    }

    /// Whether there is no other rank.
    pub fn is_alone(&self) -> bool {
        self.0.is_none()
    }

    /// Whether this is rank 0.
    pub fn leads(&self) -> bool {
        self.share().rank == 0
    }

    /// The exchanges so far, and the bytes of their messages. All ranks count the same.
    pub fn traffic(&self) -> [u64; 2] {
        self.0.as_ref().map_or([0; 2], |link| [&link.exchanges, &link.bytes].map(|count| count.load(Relaxed)))
    }

    /// The leader's last word. With status 0 it fails if another rank has, and the leader has not been told.
    pub fn dismiss(&self, status: u8) -> Result<()> {
        let Some(link) = self.0.as_ref().filter(|link| link.ending.get().is_none()) else { return Ok(()) };
        let outcome = link.meet(Intent { dismissal: u16::from(status) + 1, ..Intent::default() }, "");
        if self.dismissal().is_some() { Ok(()) } else { outcome.map(drop) }
    }

    /// A follower's last word, which the leader will report.
    pub fn fail(&self, reason: &str) {
        if let Some(link) = &self.0 {
            let failure = link.share.count - link.share.rank;
            link.meet(Intent { failure, ..Intent::default() }, reason).ok();
        }
    }

    /// The leader's exit status, once it has dismissed the ranks.
    pub fn dismissal(&self) -> Option<u8> {
        match self.0.as_ref()?.ending.get() {
            Some(Ending::Dismissed(status)) => Some(*status),
            _ => None,
        }
    }

    /// Gives all ranks the reduction of their numbers. It fails unless all have the same `context`.
    pub(crate) fn reduce(&self, numbers: &mut [f64], reduction: Reduction, context: impl Hash) -> Result<()> {
        let Some(link) = &self.0 else { return Ok(()) };
        let purpose = fingerprint((reduction as u8, numbers.len(), context));
        link.meet(Intent { purpose, len: size_of_val(numbers), ..Intent::default() }, "")?;
        link.transport.reduce(numbers, reduction);
        Ok(())
    }

    /// The `values` of rank `from`. Those of the other ranks do not matter.
    pub(crate) fn broadcast<T: Pod>(&self, values: &[T], from: u32) -> Result<Vec<T>> {
        let Some(link) = &self.0 else { return Ok(values.to_vec()) };
        let bytes: &[u8] = if link.share.rank == from { bytemuck::cast_slice(values) } else { &[] };
        let purpose = fingerprint((from, size_of::<T>()));
        let agreed = link.meet(Intent { purpose, len: bytes.len(), ..Intent::default() }, "")?;
        Ok(link.send(bytes, agreed.len, from))
    }

    /// On the leader, the values of all ranks, one after another. Elsewhere nothing.
    pub(crate) fn gather<T: Pod>(&self, values: &[T]) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for rank in 0..self.share().count {
            let part = self.broadcast(values, rank)?;
            all.extend(part.into_iter().filter(|_| self.leads()));
        }
        Ok(all)
    }

    /// On the leader, tells the followers what to join in next. Elsewhere it does nothing.
    pub(crate) fn order(&self, task: Task, numbers: &[f64]) -> Result<()> {
        if self.leads() {
            self.broadcast(&[&[f64::from(task as u8)], numbers].concat(), 0)?;
        }
        Ok(())
    }

    /// Waits for the leader's next order.
    pub(crate) fn next_order(&self) -> Result<(Task, Vec<f64>)> {
        let mut numbers = self.broadcast::<f64>(&[], 0)?;
        Ok((Task::ALL[numbers.remove(0) as usize], numbers))
    }
}

impl Link {
    /// Returns the largest of what the ranks have said, if they can go on.
    fn meet(&self, intent: Intent, reason: &str) -> Result<Intent> {
        self.check()?;
        let (agreed, in_step) = self.compare(intent);
        let status = agreed.dismissal.checked_sub(1);
        // A leader that has failed too has said why, and all take its status: launchers report the first rank to end.
        if agreed.failure > 0 && status.unwrap_or(0) == 0 {
            let rank = self.share.count - agreed.failure;
            let said = if rank == self.share.rank { reason.as_bytes() } else { &[] };
            let len = self.compare(Intent { len: said.len(), ..Intent::default() }).0.len;
            let reason = String::from_utf8_lossy(&self.send(said, len, rank)).into();
            self.ending.get_or_init(|| Ending::Failed { rank, reason });
        } else if let Some(status) = status {
            self.ending.get_or_init(|| Ending::Dismissed(status as u8));
        } else if !in_step {
            self.ending.get_or_init(|| Ending::OutOfStep);
        }
        self.exchanges.fetch_add(1, Relaxed);
        self.bytes.fetch_add(agreed.len as u64, Relaxed);
        self.check().map(|()| agreed)
    }

    /// Also returns whether all have one purpose.
    fn compare(&self, Intent { purpose, len, dismissal, failure }: Intent) -> (Intent, bool) {
        let mut numbers = [purpose.into(), -f64::from(purpose), len as f64, dismissal.into(), failure.into()];
        self.transport.reduce(&mut numbers, Reduction::Max);
        let [highest, negated_lowest, len, dismissal, failure] = numbers;
        let largest =
            Intent { purpose, len: len as usize, dismissal: dismissal as u16, failure: failure as u32 };
        (largest, highest == -negated_lowest)
    }

    fn send<T: Pod>(&self, bytes: &[u8], len: usize, from: u32) -> Vec<T> {
        let mut words = vec![0_u64; len.div_ceil(size_of::<u64>())];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        self.transport.broadcast(&mut words, from);
        bytemuck::pod_collect_to_vec(&bytemuck::cast_slice::<_, u8>(&words)[..len])
    }

    fn check(&self) -> Result<()> {
        match self.ending.get() {
            None => Ok(()),
            Some(Ending::Failed { rank, reason }) => Err(Error::Rank { rank: *rank, reason: reason.clone() }),
            Some(Ending::Dismissed(_)) => Err(Error::Invalid("rank 0 has ended the work".into())),
            Some(Ending::OutOfStep) => Err(Error::Invalid(
                "the ranks are out of step: give them all the same build of mote, and the same model of card"
                    .into(),
            )),
        }
    }
}

fn fingerprint(value: impl Hash) -> u32 {
    let mut hasher = fnv::FnvHasher::default();
    value.hash(&mut hasher);
    let hash = hasher.finish();
    (hash ^ hash >> 32) as u32
}
