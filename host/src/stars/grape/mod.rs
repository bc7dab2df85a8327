//! The engine behind the GRAPE-style C libraries: gravity for a client that integrates on the host.
//!
//! Unlike [`Gravity`](crate::stars::gravity::Gravity) it is built for the latency of one call, its sources grow in
//! number, and several cards can share them. `docs/stars/grape.md` describes it from the outside.

mod call;
mod card;
mod cpu;
mod devices;
mod jerk;
mod plan;
mod staging;
mod store;
mod waiter;

pub use devices::{Opened, Wanted, open_devices};
pub use kernels_gpu::stars::grape::{Answer, Record, Sink, Source};

use kernels_gpu::stars::grape::Clock;
use kernels_gpu::stars::gravity::{Body, Frame};

use crate::device::DeviceKind;
use crate::error::require;
use crate::stars::gravity::MAX_NEIGHBOURS;
use crate::{Device, MAX_BODIES, Result};
use call::{Call, is_in_range, merge};
use card::Card;
use jerk::JerkCheck;
use store::Store;

/// Sources, and the fields that they make: at order 2, 4 or 6 for `R` = 0, 1 or 2, with G = 1.
///
/// Cards work in double-single at orders 2 and 4, and repeat in double what that cannot give. Order 6 and the
/// CPU work in double. The same calls on the same devices give the same bits.
pub struct Engine<const R: usize> {
    store: Store<R>,
    /// Card `c` of `n` has the addresses that leave `c` when divided by `n`. Without cards the CPU does the work.
    cards: Vec<Card<R>>,
    clock: Clock,
    frame: Frame,
    /// The call that was started last.
    call: Option<Call<R>>,
    answers: Vec<Answer<R>>,
    jerk_check: JerkCheck,
}

impl<const R: usize> Engine<R> {
    /// An engine without sources, on GPUs or emulators, or on the CPU.
    pub fn new(devices: &[Device]) -> Result<Self> {
        let cards: Vec<_> = devices.iter().filter(|device| device.info().kind != DeviceKind::Cpu).collect();
        require!(
            cards.len() == devices.len() || cards.is_empty(),
            "the CPU cannot share sources with a card"
        );
        let card = |(number, device)| Card::new(device, number as u32, devices.len() as u32);
        Ok(Self {
            store: Store::default(),
            cards: cards.into_iter().enumerate().map(card).collect::<Result<_>>()?,
            clock: Clock::default(),
            frame: Frame::IDENTITY,
            call: None,
            answers: Vec::new(),
            jerk_check: JerkCheck::default(),
        })
    }

    /// Stores a source for the calls to come. It acts from where it is until the next [`predict`](Self::predict).
    #[inline(always)]
    pub fn store(&mut self, address: u32, id: u32, source: Source<R>) -> Result<()> {
        self.store.put(Record { address, id, epoch: self.clock.epoch, source })
    }

    /// Moves all sources that have been stored so far to `time`, each by its Taylor series.
    pub fn predict(&mut self, time: f64) -> Result<()> {
        require!(is_in_range(&[time]), "the time is {time:?}");
        self.clock = Clock { time, epoch: self.clock.epoch + 1 };
        Ok(())
    }

    /// A source as it was stored, and as it is predicted.
    pub fn source(&mut self, address: u32) -> Result<(Record<R>, Body<f64, R>)> {
        self.store.index();
        let record = self.store.get(address)?;
        Ok((*record, record.predicted(self.clock)))
    }

    /// Starts to sum the fields of the first `sources` addresses, and on a GPU returns without waiting.
    /// A call that was not finished is dropped.
    pub fn start(
        &mut self,
        sources: u32,
        softening_squared: f64,
        sinks: impl ExactSizeIterator<Item = Sink<R>>,
    ) -> Result<()> {
        let mut list = self.call.take().map(|call| call.sinks).unwrap_or_default();
        require!(sinks.len() <= MAX_BODIES, "{} sinks are past the limit of {MAX_BODIES}", sinks.len());
        require!(
            (0.0..=1e120).contains(&softening_squared),
            "the squared softening is {softening_squared:?}"
        );
        self.store.index();
        self.store.check_first(sources)?;
        self.cards.iter_mut().try_for_each(|card| card.send(&self.store))?;
        list.clear();
        list.extend(sinks);
        if !self.cards.is_empty() {
            self.frame = self.store.refit(sources, softening_squared).unwrap_or(self.frame);
        }
        let sink_moves = |sink: &Sink<R>| sink.rates != [[0.0; 3]; R];
        let has_motion = self.store.has_motion() || list.iter().any(sink_moves);
        let call = Call {
            sinks: list,
            sources,
            softening_squared,
            clock: self.clock,
            frame: self.frame,
            has_motion,
        };
        for card in &mut self.cards {
            card.start(&self.store, &call)?;
        }
        // This misses the cache at every source, but the cards are busy by now.
        self.store.commit(&self.frame);
        self.call = Some(call);
        Ok(())
    }

    /// Waits for the call that was started last. All fields are finite. The nearest sources can be relied on
    /// only `with_nearest`.
    pub fn finish(&mut self, with_nearest: bool) -> Result<&[Answer<R>]> {
        let call = Call::started(&self.call)?;
        call.check_sinks()?;
        match &mut self.cards[..] {
            [card] => return card.finish(call, with_nearest),
            [] => self.answers = cpu::answers(self.store.committed(), call),
            cards => {
                self.answers.clear();
                self.answers.resize(call.sinks.len(), Answer::empty());
                for card in cards {
                    let parts = card.finish(call, with_nearest)?;
                    self.answers.iter_mut().zip(parts).for_each(|(answer, part)| merge(answer, part));
                }
            }
        }
        call.check_answers(&self.answers)?;
        Ok(&self.answers)
    }
}

impl Engine<1> {
    /// A warning, once at most, if a tight binary among the sources of the last call spoils the cards' jerks.
    pub fn check_jerk(&mut self) -> Option<String> {
        let call = self.call.as_ref().filter(|_| !self.cards.is_empty())?;
        let found = self.jerk_check.run(self.store.committed(), call, self.store.top_speed)?;
        Some(format!("{found}: MOTE_DEVICE=cpu and the 6th-order interface compute in double"))
    }

    /// For each sink of the last call, the ids of all sources strictly inside its radius, ascending as signed
    /// numbers. `None` if there are more than [`MAX_NEIGHBOURS`] in all.
    pub fn neighbours(&mut self) -> Result<Option<Vec<Vec<i32>>>> {
        let call = Call::started(&self.call)?;
        call.check_sinks()?;
        call.check_radii()?;
        let mut lists = vec![Vec::new(); call.sinks.len()];
        if self.cards.is_empty() {
            let Some(found) = cpu::neighbours(self.store.committed(), call) else { return Ok(None) };
            lists = found;
        }
        let mut room = MAX_NEIGHBOURS;
        for card in &mut self.cards {
            let Some(pairs) = card.neighbours(call, room)? else { return Ok(None) };
            room -= pairs.len();
            pairs.into_iter().for_each(|[sink, id]| lists[sink as usize].push(id.cast_signed()));
        }
        lists.iter_mut().for_each(|list| list.sort_unstable());
        Ok(Some(lists))
    }
}
