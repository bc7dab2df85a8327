//! `libyebisu`: the Yebisu interface for order 6, whose names clash with `libsapporo`'s. `include/yebisu.h` states
//! what each function needs and does, and `boundary` has those that the two libraries share.

use anyhow::bail;
use boundary::sixth_order::{In, Predictor, SIXTH, store};
use boundary::{Vector, array, count, guarded, output};

#[repr(C)]
struct Force {
    acceleration: Vector,
    derivatives: [Vector; 2],
    /// Minus the potential.
    depth: f64,
    nearest_id: i32,
    distance_squared: f32,
}

#[unsafe(no_mangle)]
extern "C" fn initialize(_ignored: i32) {
    guarded("initialize", || SIXTH.open(None))
}

#[unsafe(no_mangle)]
extern "C" fn set_jp_2(
    addr: i32,
    x: In,
    v: In,
    a: In,
    j: In,
    s: In,
    c: In,
    mass: f64,
    t: f64,
    id: i32,
    eps2: f64,
) {
    store("set_jp_2", addr, [x, v, a, j, s, c], mass, t, id, eps2)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pick_up_predictor_2(addr: i32, predictor: *mut Predictor) {
    SIXTH.call("pick_up_predictor_2", |engine, state| {
        // SAFETY: the header's contract.
        unsafe { output(predictor, [state.predictor(engine, addr)?], "predictor") }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calc_force_on_predictors(ni: i32, sinks: *const Predictor, forces: *mut Force, nj: i32) {
    SIXTH.call("calc_force_on_predictors", |engine, state| {
        // SAFETY: the header's contract.
        let sinks = unsafe { array(sinks, count(ni, "ni")?, "sinks") }?;
        let found = state.answers(engine, sinks, nj)?.iter().map(|answer| Force {
            acceleration: answer.acceleration,
            derivatives: answer.derivatives,
            depth: -answer.potential,
            nearest_id: answer.nearest_or_minus_one(),
            distance_squared: answer.distance_squared as f32,
        });
        // SAFETY: the header's contract.
        unsafe { output(forces, found, "forces") }
    })
}

#[unsafe(no_mangle)]
extern "C" fn calc_force_on_predictors_epsj(
    _ni: i32,
    _sinks: *const Predictor,
    _forces: *mut Force,
    _nj: i32,
) {
    guarded("calc_force_on_predictors_epsj", || {
        bail!("a softening for each source is not supported, as in Sapporo2: use calc_force_on_predictors")
    })
}
