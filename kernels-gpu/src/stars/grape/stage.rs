//! Fetches a call's input from host memory, which starts sooner than a copy and needs no second pass to scatter.

use bytemuck::{Pod, Zeroable};

use super::records::Quad;
use crate::simt::{Shared, Span, barrier, global_index, thread_index};

/// The address of a record that is to be passed over.
pub const CANCELLED: u32 = u32::MAX;

/// Records in a block of [`STAGE`](super::STAGE).
pub const STAGE_RECORDS: u32 = 16;

/// Arguments of [`STAGE`](super::STAGE). Launch a thread for each quad of `staging`, in blocks that cover
/// [`STAGE_RECORDS`] records.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StageArgs {
    /// New records, no address twice, and then the sinks.
    pub staging: Span<Quad>,
    /// Receives the records, in planes.
    pub records: Span<Quad>,
    /// Receives the sinks.
    pub sinks: Span<Quad>,
    /// The length of a plane.
    pub stride: u32,
    /// Quads in a record.
    pub record_quads: u32,
    /// Where in `staging` the sinks start.
    pub sinks_start: u32,
    /// This card's number.
    pub card: u32,
    /// How many share the sources. Address `a` is record `a / cards` of card `a % cards`.
    pub cards: u32,
    /// Zero.
    pub padding: u32,
}

#[inline(always)]
pub(super) fn stage(args: StageArgs) {
    let addresses = Shared::<u32>::declare::<STAGE_RECORDS>();
    let index = global_index();
    let quads = args.record_quads.max(1);
    let record = thread_index() / quads;
    let number = thread_index() % quads;
    // Nothing caches host memory, so each quad is read once, and the address is passed on.
    let quad = if u64::from(index) < args.staging.len() { args.staging.get(index) } else { [0.0; 2] };
    if number == 0 {
        addresses.set(record, quad[0].to_bits() as u32);
    }
    barrier();
    args.deliver(index, quad, || addresses.get(record));
}

impl StageArgs {
    /// Puts quad `index` of the staging in its place, if there is such a quad. `address` is that of its record.
    #[inline(always)]
    pub(super) fn deliver(&self, index: u32, quad: Quad, address: impl FnOnce() -> u32) {
        let cards = self.cards.max(1);
        if index < self.sinks_start {
            let address = address();
            if address != CANCELLED && address % cards == self.card {
                self.records.set(index % self.record_quads.max(1) * self.stride + address / cards, quad);
            }
        } else if u64::from(index) < self.staging.len() {
            self.sinks.set(index - self.sinks_start, quad);
        }
    }
}
