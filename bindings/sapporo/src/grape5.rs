//! GRAPE-5: order 2, without ids or prediction.

use anyhow::{Context, Result, ensure};
use boundary::{Interface, Vector, array, count, guarded, output, wanted_gpus};
use mote::grape::{Engine, Sink, Source};

/// They differ, so that no pair is skipped.
const SOURCE_ID: u32 = 0;
const SINK_ID: u32 = 1;

#[derive(Default)]
struct State {
    sources: Option<u32>,
    softening_squared: Option<f64>,
}

// SAFETY: the header's contract.
static GRAPE5: Interface<0, State> = unsafe { Interface::new("g5_open") };

/// # Safety
/// Each array must be null or hold `addr + n` elements.
unsafe fn store(engine: &mut Engine<0>, addr: i32, n: i32, x: *const Vector, m: *const f64) -> Result<()> {
    let first = count(addr, "addr")?;
    let n = count(n, "n")?;
    for address in first..first + n {
        // SAFETY: the caller's promise.
        let (x, m) = unsafe { (array(x, first + n, "x")?, array(m, first + n, "m")?) };
        let position = x[address as usize];
        let mass = m[address as usize];
        engine.store(
            address,
            SOURCE_ID,
            Source { mass, time: 0.0, position, velocity: [0.0; 3], derivatives: [] },
        )?;
    }
    Ok(())
}

/// # Safety
/// `x` must be null or hold `ni` elements.
unsafe fn start(engine: &mut Engine<0>, state: &State, ni: i32, x: *const Vector) -> Result<()> {
    let sources = state.sources.context("call g5_set_n first")?;
    let softening_squared = state.softening_squared.context("call g5_set_eps_to_all first")?;
    // SAFETY: the caller's promise.
    let x = unsafe { array(x, count(ni, "ni")?, "x") }?;
    let sink = |position| Sink::new(SINK_ID, position, [], 0.0);
    Ok(engine.start(sources, softening_squared, x.iter().map(sink))?)
}

/// # Safety
/// Each array must be null or hold `ni` elements.
unsafe fn finish(engine: &mut Engine<0>, ni: i32, acc: *mut Vector, pot: *mut f64) -> Result<()> {
    let ni = count(ni, "ni")? as usize;
    let answers = engine.finish(false)?;
    ensure!(ni <= answers.len(), "`ni` is {ni}, but g5_set_xi was given {} sinks", answers.len());
    // SAFETY: the caller's promise.
    unsafe {
        output(acc, answers[..ni].iter().map(|answer| answer.acceleration), "acc")?;
        output(pot, answers[..ni].iter().map(|answer| answer.potential), "pot")
    }
}

fn set_softening_squared(symbol: &str, eps2: f64) {
    GRAPE5.call(symbol, |_, state| {
        state.softening_squared = Some(eps2);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn g5_open() {
    guarded("g5_open", || GRAPE5.open(None))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g5_open_special(ndev: i32, list: *const i32) -> i32 {
    // SAFETY: the header's contract.
    guarded("g5_open_special", || GRAPE5.open(unsafe { wanted_gpus(ndev, list) }?).map(|()| 0))
}

#[unsafe(no_mangle)]
extern "C" fn g5_close() {
    guarded("g5_close", || GRAPE5.close())
}

#[unsafe(no_mangle)]
extern "C" fn g5_set_n(nj: i32) {
    GRAPE5.call("g5_set_n", |_, state| {
        state.sources = Some(count(nj, "nj")?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn g5_set_eps_to_all(eps: f64) {
    set_softening_squared("g5_set_eps_to_all", eps * eps)
}

#[unsafe(no_mangle)]
extern "C" fn g5_set_eps2_to_all(eps2: f64) {
    set_softening_squared("g5_set_eps2_to_all", eps2)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g5_set_xmj(addr: i32, n: i32, x: *const Vector, m: *const f64) {
    // SAFETY: the header's contract.
    GRAPE5.call("g5_set_xmj", |engine, _| unsafe { store(engine, addr, n, x, m) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g5_set_jp(addr: i32, n: i32, m: *const f64, x: *const Vector) {
    // SAFETY: the header's contract.
    GRAPE5.call("g5_set_jp", |engine, _| unsafe { store(engine, addr, n, x, m) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g5_calculate_force_on_x(x: *const Vector, acc: *mut Vector, pot: *mut f64, ni: i32) {
    // SAFETY: the header's contract.
    GRAPE5.call("g5_calculate_force_on_x", |engine, state| unsafe {
        start(engine, state, ni, x)?;
        finish(engine, ni, acc, pot)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g5_set_xi(ni: i32, x: *const Vector) {
    // SAFETY: the header's contract.
    GRAPE5.call("g5_set_xi", |engine, state| unsafe { start(engine, state, ni, x) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g5_get_force(ni: i32, acc: *mut Vector, pot: *mut f64) {
    // SAFETY: the header's contract.
    GRAPE5.call("g5_get_force", |engine, _| unsafe { finish(engine, ni, acc, pot) })
}
