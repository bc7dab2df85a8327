//! The host's side of the kernel that waits for the input of the next call.

use bytemuck::{Zeroable, bytes_of};
use kernels_gpu::stars::grape::{POST_QUADS, Post, StageArgs, WAIT, WAITER_THREADS, WaitArgs};

use crate::Result;
use crate::device::{Device, DeviceKind, Mapped, Shape, Traffic};

const INPUT_WORDS: usize = 2 * POST_QUADS as usize;

/// After a kernel has waited in vain, so many calls go without one. The client is busy, and others may want the card.
const PAUSE: u32 = 4;

pub struct Waiter {
    device: Device,
    /// The input, and then the post.
    inbox: Mapped,
    leaving: Mapped,
    ticket: u32,
    /// Of the kernel that waits, if one does.
    waiting: Option<WaitArgs>,
    pause_left: u32,
}

impl Waiter {
    pub fn new(device: &Device) -> Result<Self> {
        let mut inbox = Mapped::new(device, INPUT_WORDS + 1, Traffic::ToDevice)?;
        let mut leaving = Mapped::new(device, 1, Traffic::FromDevice)?;
        inbox.signal(INPUT_WORDS, 0);
        leaving.signal(0, 0);
        Ok(Self { device: device.clone(), inbox, leaving, ticket: 0, waiting: None, pause_left: 0 })
    }

    /// Whether a post of so many words fits.
    pub fn takes(words: usize) -> bool {
        words <= INPUT_WORDS
    }

    /// Queues a kernel that waits to do this `stage`, whose input is left open.
    ///
    /// # Safety
    /// The work so far must have ended before the next [`post`](Self::post).
    pub unsafe fn queue(&mut self, stage: StageArgs) -> Result<()> {
        if self.pause_left > 0 {
            self.pause_left -= 1;
            return Ok(());
        }
        self.ticket = self.ticket.wrapping_add(1);
        let args = WaitArgs {
            stage: StageArgs { staging: self.inbox.span(0..INPUT_WORDS), ..stage },
            post: self.inbox.span(INPUT_WORDS..INPUT_WORDS + 1),
            leaving: self.leaving.span(0..1),
            ticket: self.ticket.into(),
        };
        self.waiting = Some(args);
        // The emulator runs a launch at once, so there it follows the post.
        if self.device.info().kind == DeviceKind::Gpu { self.launch(args) } else { Ok(()) }
    }

    fn launch(&self, args: WaitArgs) -> Result<()> {
        // SAFETY: it touches nothing but this value's memory, unless a post vouches for more.
        unsafe { self.device.launch(&WAIT, Shape::row(1, WAITER_THREADS), args) }
    }

    /// Ends any wait. Returns whether the kernel does this `stage`, with these words of records and sinks.
    ///
    /// # Safety
    /// It must be sound to launch `STAGE` with them.
    pub unsafe fn post(&mut self, stage: StageArgs, records: &[u64], sinks: &[u64]) -> Result<bool> {
        let Some(args) = self.waiting.take() else { return Ok(false) };
        let len = records.len() + sinks.len();
        let expected = StageArgs { staging: stage.staging, ..args.stage };
        let fits = Self::takes(len) && bytes_of(&expected) == bytes_of(&stage);
        let mut post = Post { ticket: self.ticket, ..Post::zeroed() };
        if fits {
            // SAFETY: the kernel of the last post has ended, and this one reads nothing before its own.
            let words = unsafe { self.inbox.claim(0..len) };
            words[..records.len()].copy_from_slice(records);
            words[records.len()..].copy_from_slice(sinks);
            post.sinks_start = (records.len() / 2) as u16;
            post.len = len.div_ceil(2) as u16;
        }
        self.inbox.signal(INPUT_WORDS, bytemuck::cast(post));
        let was_leaving = self.leaving.peek(0) == args.ticket;
        if was_leaving {
            self.pause_left = PAUSE;
        }
        if self.device.info().kind != DeviceKind::Gpu {
            self.launch(args)?;
        }
        Ok(fits && !was_leaving)
    }
}
