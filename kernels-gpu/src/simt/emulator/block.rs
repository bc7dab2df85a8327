//! Runs one block: its threads are coroutines that meet at barriers and shuffles.

use core::cell::{Cell, RefCell};
use core::panic::Location;
use core::{fmt, ptr};
use std::boxed::Box;
use std::rc::Rc;
use std::sync::Arc;
use std::vec::Vec;
use std::{thread_local, vec};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::POISON;
use crate::simt::{Shape, WARP};

/// Mostly untouched address space: printing a backtrace takes far more than a kernel does.
const STACK_BYTES: usize = 512 << 10;

thread_local! {
    static RUNNING: Cell<*const Thread> = const { Cell::new(ptr::null()) };
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Why a thread is not running.
#[derive(Clone, Copy)]
pub enum Wait {
    Barrier(&'static Location<'static>),
    Warp(&'static Location<'static>),
    Finished,
}

impl PartialEq for Wait {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            // Comparing the files' names would take as long as switching threads does.
            (Self::Barrier(a), Self::Barrier(b)) | (Self::Warp(a), Self::Warp(b)) => ptr::eq(a, b) || a == b,
            (Self::Finished, Self::Finished) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Barrier(site) => write!(f, "waits at the barrier at {site}"),
            Self::Warp(site) => write!(f, "waits at the shuffle or vote at {site}"),
            Self::Finished => write!(f, "has finished"),
        }
    }
}

/// What each thread of a launch does: a kernel with its arguments. One type for all keeps the scheduler from being
/// compiled again for each kernel.
pub type ThreadBody = Arc<dyn Fn() + Sync>;

pub struct Block {
    body: ThreadBody,
    pub shape: Shape,
    pub index: [u32; 2],
    shared_arrays: RefCell<Vec<Box<[Cell<u128>]>>>,
    /// Two sets of one value a thread, used in turn: a lane may post again before another has read.
    mail: [Vec<Cell<u64>>; 2],
}

pub struct Thread {
    pub index: u32,
    pub block: Rc<Block>,
    yielder: *const Yielder<(), Wait>,
    arrays_declared: Cell<usize>,
    exchanges: Cell<usize>,
}

#[inline(always)]
pub fn with_thread<T>(action: impl FnOnce(&Thread) -> T) -> T {
    // SAFETY: the pointer is set only while the coroutine whose stack holds that thread is running.
    action(unsafe { RUNNING.get().as_ref() }.expect("simt works only inside a launch"))
}

#[inline(always)]
fn set_running(thread: *const Thread) {
    RUNNING.with(|running| running.set(thread));
}

impl Thread {
    #[inline(always)]
    pub fn wait(&self, reason: Wait) {
        // SAFETY: the yielder outlives the coroutine's body, which owns `self`.
        unsafe { &*self.yielder }.suspend(reason);
        set_running(self);
    }

    /// Posts `value`, waits for the warp, and returns what each lane posted.
    #[inline(always)]
    pub fn exchange(&self, value: u64, site: &'static Location) -> &[Cell<u64>] {
        let mail = &self.block.mail[self.exchanges.replace(self.exchanges.get() + 1) % 2];
        mail[self.index as usize].set(value);
        self.wait(Wait::Warp(site));
        &mail[(self.index / WARP * WARP) as usize..][..WARP as usize]
    }

    /// The address of this thread's next shared array. The first thread to declare it creates it.
    pub fn next_shared_array(&self, bytes: usize) -> u64 {
        let number = self.arrays_declared.replace(self.arrays_declared.get() + 1);
        let len = bytes.div_ceil(size_of::<u128>());
        let mut arrays = self.block.shared_arrays.borrow_mut();
        if number == arrays.len() {
            arrays.push(vec![Cell::new(u128::from_ne_bytes([POISON; 16])); len].into());
        }
        assert_eq!(arrays[number].len(), len, "threads declare different shared arrays");
        arrays[number].as_ptr() as u64
    }
}

/// A thread that has not started holds no stack, and one that has finished gives its stack back.
/// A kernel without barriers therefore needs only one.
enum Task {
    New,
    Started(Coroutine<(), Wait, ()>),
    Done,
}

struct Scheduler {
    name: &'static str,
    block: Rc<Block>,
    tasks: Vec<Task>,
}

/// Runs one block of a launch of the kernel `name` on this CPU thread.
///
/// # Panics
/// On an index out of bounds, or a barrier, shuffle or vote that some threads miss.
///
/// # Safety
/// Every span that the kernel uses must be live host memory, and blocks that run at the same time
/// must not race on it.
pub unsafe fn emulate_block(name: &'static str, shape: Shape, index: [u32; 2], body: ThreadBody) {
    let mail = [(); 2].map(|()| vec![Cell::new(0); shape.threads.next_multiple_of(WARP) as usize]);
    let block = Rc::new(Block { body, shape, index, shared_arrays: RefCell::default(), mail });
    let tasks = (0..shape.threads).map(|_| Task::New).collect();
    Scheduler { name, block, tasks }.run();
}

impl Scheduler {
    fn run(mut self) {
        let mut warps: Vec<u32> = (0..self.block.shape.threads).step_by(WARP as usize).collect();
        // Each warp runs as far ahead as it can, in an order that varies, so a missing barrier shows.
        if (self.block.index[0] + self.block.index[1]) % 2 == 1 {
            warps.reverse();
        }
        while self.meet(warps.iter().copied(), Self::run_warp) != Wait::Finished {}
    }

    /// Runs the warp that starts at thread `first` to its next barrier, or to the end.
    fn run_warp(&mut self, first: u32) -> Wait {
        let threads = first..self.block.shape.threads.min(first + WARP);
        loop {
            match self.meet(threads.clone(), Self::resume) {
                Wait::Warp(site) => {
                    assert!(
                        threads.len() == WARP as usize,
                        "the shuffle or vote at {site} needs a whole warp"
                    );
                }
                wait => return wait,
            }
        }
    }

    /// Advances each of `threads`, all of which must stop at one place.
    #[inline(always)]
    fn meet(
        &mut self,
        mut threads: impl Iterator<Item = u32>,
        advance: impl Fn(&mut Self, u32) -> Wait,
    ) -> Wait {
        let Some(first) = threads.next() else { return Wait::Finished };
        let wait = advance(self, first);
        for other in threads {
            let other_wait = advance(self, other);
            assert!(
                other_wait == wait,
                "{}, block {:?}: thread {first} {wait}, but thread {other} {other_wait}",
                self.name,
                self.block.index
            );
        }
        wait
    }

    #[inline(always)]
    fn resume(&mut self, index: u32) -> Wait {
        if let Task::New = self.tasks[index as usize] {
            self.tasks[index as usize] = Task::Started(self.spawn(index));
        }
        let task = &mut self.tasks[index as usize];
        let Task::Started(coroutine) = task else { return Wait::Finished };
        let result = coroutine.resume(());
        set_running(ptr::null());
        if let CoroutineResult::Yield(wait) = result {
            return wait;
        }
        if let Task::Started(coroutine) = core::mem::replace(task, Task::Done) {
            SPARE_STACKS.with_borrow_mut(|stacks| stacks.push(coroutine.into_stack()));
        }
        Wait::Finished
    }

    fn spawn(&self, index: u32) -> Coroutine<(), Wait, ()> {
        let stack = SPARE_STACKS.with_borrow_mut(Vec::pop);
        let stack = stack.unwrap_or_else(|| DefaultStack::new(STACK_BYTES).expect("memory for a stack"));
        let block = Rc::clone(&self.block);
        Coroutine::with_stack(stack, move |yielder, ()| {
            let thread = Thread { index, block, yielder, arrays_declared: 0.into(), exchanges: 0.into() };
            set_running(&thread);
            (thread.block.body)();
        })
    }
}

impl Drop for Scheduler {
    /// A thread that panicked has left the pointer to itself behind.
    fn drop(&mut self) {
        set_running(ptr::null());
    }
}
