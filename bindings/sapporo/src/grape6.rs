//! GRAPE-6: order 4, with Fortran's names and every argument by reference.

use std::ffi::c_void;

use anyhow::{Context, Result, ensure};
use boundary::{Interface, Vector, array, count, guarded, notify, output, required, wanted_gpus};
use mote::grape::{Engine, Sink, Source};
use mote::gravity::MAX_NEIGHBOURS;

type Int<'a> = Option<&'a i32>;
type Double<'a> = Option<&'a f64>;
pub type Unread = *const c_void;

#[derive(Default)]
struct State {
    /// Set, but not yet predicted to.
    time: Option<f64>,
    softening_squared: f64,
    /// The neighbour lists of the last call, once they have been asked for. The inner `None` says that they are too long.
    lists: Option<Option<Vec<Vec<i32>>>>,
}

// SAFETY: the header's contract.
static GRAPE6: Interface<1, State> = unsafe { Interface::new("g6_open") };

impl State {
    fn lists(&mut self, engine: &mut Engine<1>) -> Result<Option<&Vec<Vec<i32>>>> {
        if self.lists.is_none() && self.lists.insert(engine.neighbours()?).is_none() {
            notify(&format!("the neighbour lists would hold more than {MAX_NEIGHBOURS} entries: reduce h2"));
        }
        Ok(self.lists.iter().flatten().next())
    }
}

#[unsafe(no_mangle)]
extern "C" fn g6_open_(_cluster: Unread) -> i32 {
    guarded("g6_open", || GRAPE6.open(None).map(|()| 0))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g6_open_special(ndev: i32, list: *const i32) -> i32 {
    // SAFETY: the header's contract.
    guarded("g6_open_special", || GRAPE6.open(unsafe { wanted_gpus(ndev, list) }?).map(|()| 0))
}

#[unsafe(no_mangle)]
extern "C" fn g6_close_(_cluster: Unread) -> i32 {
    guarded("g6_close", || GRAPE6.close().map(|()| 0))
}

#[unsafe(no_mangle)]
extern "C" fn g6_set_ti_(_cluster: Unread, t: Double) -> i32 {
    GRAPE6.call("g6_set_ti", |_, state| {
        state.time = Some(*required(t, "t")?);
        Ok(0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn g6_set_j_particle_(
    _cluster: Unread,
    addr: Int,
    id: Int,
    tj: Double,
    _dtj: Unread,
    mass: Double,
    _k18: Unread,
    j6: Option<&Vector>,
    a2: Option<&Vector>,
    v: Option<&Vector>,
    x: Option<&Vector>,
) -> i32 {
    GRAPE6.call("g6_set_j_particle", |engine, _| {
        let source = Source {
            mass: *required(mass, "mass")?,
            time: *required(tj, "tj")?,
            position: *required(x, "x")?,
            velocity: *required(v, "v")?,
            derivatives: [[
                required(a2, "a2")?.map(|half| 2.0 * half),
                required(j6, "j6")?.map(|sixth| 6.0 * sixth),
            ]],
        };
        engine.store(
            count(*required(addr, "addr")?, "addr")?,
            required(id, "id")?.cast_unsigned(),
            source,
        )?;
        Ok(0)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g6calc_firsthalf_(
    _cluster: Unread,
    nj: Int,
    ni: Int,
    id: *const u32,
    x: *const Vector,
    v: *const Vector,
    _aold: Unread,
    _j6old: Unread,
    _phiold: Unread,
    eps2: Double,
    h2: *const f64,
) {
    GRAPE6.call("g6calc_firsthalf", |engine, state| {
        let nj = count(*required(nj, "nj")?, "nj")?;
        let ni = count(*required(ni, "ni")?, "ni")?;
        let radii = if h2.is_null() { 0 } else { ni };
        // SAFETY: the header's contract.
        let (id, x, v, h2) = unsafe {
            (array(id, ni, "id")?, array(x, ni, "x")?, array(v, ni, "v")?, array(h2, radii, "h2")?)
        };
        let sinks =
            (0..ni as usize).map(|i| Sink::new(id[i], &x[i], [&v[i]], h2.get(i).copied().unwrap_or(0.0)));
        // As in Sapporo2, an empty call leaves the prediction to the next one.
        if let Some(time) = state.time.take_if(|_| ni > 0 && nj > 0) {
            engine.predict(time)?;
        }
        state.softening_squared = *required(eps2, "eps2")?;
        state.lists = None;
        engine.start(nj, state.softening_squared, sinks)?;
        if let Some(warning) = engine.check_jerk() {
            notify(&warning);
        }
        Ok(())
    })
}

/// # Safety
/// Each array must be null or hold `ni` elements.
unsafe fn last_half(
    symbol: &str,
    ni: Int,
    acc: *mut Vector,
    jerk: *mut Vector,
    pot: *mut f64,
    nn: Option<*mut i32>,
) -> i32 {
    GRAPE6.call(symbol, |engine, _| {
        let ni = count(*required(ni, "ni")?, "ni")? as usize;
        if ni == 0 {
            return Ok(0);
        }
        let answers = engine.finish(nn.is_some())?;
        ensure!(ni <= answers.len(), "`ni` is {ni}, but g6calc_firsthalf was given {} sinks", answers.len());
        let answers = || answers[..ni].iter();
        // SAFETY: the caller's promise.
        unsafe {
            output(acc, answers().map(|answer| answer.acceleration), "acc")?;
            output(jerk, answers().map(|answer| answer.derivatives[0]), "jerk")?;
            output(pot, answers().map(|answer| answer.potential), "pot")?;
            nn.map_or(Ok(()), |nn| output(nn, answers().map(|answer| answer.nearest_or_minus_one()), "nn"))?;
        }
        Ok(0)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g6calc_lasthalf_(
    _cluster: Unread,
    _nj: Unread,
    ni: Int,
    _id: Unread,
    _x: Unread,
    _v: Unread,
    _eps2: Unread,
    _h2: Unread,
    acc: *mut Vector,
    jerk: *mut Vector,
    pot: *mut f64,
) -> i32 {
    // SAFETY: the header's contract.
    unsafe { last_half("g6calc_lasthalf", ni, acc, jerk, pot, None) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g6calc_lasthalf2_(
    _cluster: Unread,
    _nj: Unread,
    ni: Int,
    _id: Unread,
    _x: Unread,
    _v: Unread,
    _eps2: Unread,
    _h2: Unread,
    acc: *mut Vector,
    jerk: *mut Vector,
    pot: *mut f64,
    nn: *mut i32,
) -> i32 {
    // SAFETY: the header's contract.
    unsafe { last_half("g6calc_lasthalf2", ni, acc, jerk, pot, Some(nn)) }
}

#[unsafe(no_mangle)]
extern "C" fn g6_read_neighbour_list_(_cluster: Unread) -> i32 {
    GRAPE6.call("g6_read_neighbour_list", |engine, state| Ok(state.lists(engine)?.is_none().into()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn g6_get_neighbour_list_(
    _cluster: Unread,
    ipipe: Int,
    maxlen: Int,
    n: *mut i32,
    list: *mut i32,
) -> i32 {
    GRAPE6.call("g6_get_neighbour_list", |engine, state| {
        let sink = count(*required(ipipe, "ipipe")?, "ipipe")? as usize;
        let room = count(*required(maxlen, "maxlen")?, "maxlen")? as usize;
        let lists = state.lists(engine)?;
        let ids = match lists {
            Some(lists) => lists
                .get(sink)
                .with_context(|| format!("`ipipe` is {sink}, but the last call had {} sinks", lists.len()))?,
            None => &[][..],
        };
        // SAFETY: the header's contract.
        unsafe {
            output(list, ids.iter().copied().take(room), "list")?;
            output(n, [ids.len() as i32], "n")?;
        }
        Ok((lists.is_none() || ids.len() >= room).into())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn get_j_part_data(
    addr: i32,
    _nj: i32,
    x: *mut Vector,
    v: *mut Vector,
    acc: *mut Vector,
    jerk: *mut Vector,
    xpred: *mut Vector,
    vpred: *mut Vector,
    mass: *mut f64,
    eps2: *mut f64,
    id: *mut u32,
) {
    GRAPE6.call("get_j_part_data", |engine, state| {
        let (record, predicted) = engine.source(count(addr, "addr")?)?;
        // SAFETY: the header's contract.
        unsafe {
            output(x, [record.source.position], "x")?;
            output(v, [record.source.velocity], "v")?;
            output(acc, [record.source.derivatives[0][0]], "acc")?;
            output(jerk, [record.source.derivatives[0][1]], "jerk")?;
            output(xpred, [predicted.position], "xpred")?;
            output(vpred, predicted.rates, "vpred")?;
            output(mass, [predicted.mass], "mass")?;
            output(eps2, [state.softening_squared], "eps2")?;
            output(id, [record.id], "id")
        }
    })
}
