//! Sapporo2's own interface for order 6. `boundary` has the functions that Yebisu's shares with it.

use std::ffi::c_void;

use boundary::sixth_order::{In, Predictor, SIXTH, store};
use boundary::{Vector, array, count, guarded, output};

#[unsafe(no_mangle)]
extern "C" fn initialize() {
    guarded("initialize", || SIXTH.open(None))
}

#[unsafe(no_mangle)]
extern "C" fn set_j_particle(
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
    store("set_j_particle", addr, [x, v, a, j, s, c], mass, t, id, eps2)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pick_up_predictor_2(
    addr: i32,
    id: *mut i32,
    mass: *mut f64,
    eps2: *mut f64,
    x: *mut Vector,
    v: *mut Vector,
    acc: *mut Vector,
) {
    SIXTH.call("pick_up_predictor_2", |engine, state| {
        let predictor = state.predictor(engine, addr)?;
        // SAFETY: the header's contract.
        unsafe {
            output(id, [predictor.id as i32], "id")?;
            output(mass, [predictor.mass], "mass")?;
            output(eps2, [predictor.softening_squared], "eps2")?;
            output(x, [predictor.position], "x")?;
            output(v, [predictor.velocity], "v")?;
            output(acc, [predictor.acceleration], "acc")
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calc_force_on_predictors(
    ni: i32,
    nj: i32,
    id: *const i32,
    x: *const Vector,
    v: *const Vector,
    acc: *const Vector,
    _mass: *const c_void,
    eps2: *const f64,
    acc_out: *mut Vector,
    jerk: *mut Vector,
    snap: *mut Vector,
    crackle: *mut Vector,
    pot: *mut f64,
    nn: *mut i32,
    nn_r2: *mut f64,
) {
    SIXTH.call("calc_force_on_predictors", |engine, state| {
        let ni = count(ni, "ni")?;
        // SAFETY: the header's contract. The inputs are copied before any output is written.
        let (id, x, v, acc, eps2) = unsafe {
            (
                array(id, ni, "id")?,
                array(x, ni, "x")?,
                array(v, ni, "v")?,
                array(acc, ni, "acc")?,
                array(eps2, ni, "eps2")?,
            )
        };
        let sinks = (0..ni as usize).map(|i| Predictor {
            position: x[i],
            velocity: v[i],
            acceleration: acc[i],
            mass: 0.0,
            id: id[i].into(),
            softening_squared: eps2[i],
        });
        let answers = state.answers(engine, &sinks.collect::<Vec<_>>(), nj)?;
        // SAFETY: the header's contract.
        unsafe {
            output(acc_out, answers.iter().map(|answer| answer.acceleration), "acc_out")?;
            output(jerk, answers.iter().map(|answer| answer.derivatives[0]), "jerk")?;
            output(snap, answers.iter().map(|answer| answer.derivatives[1]), "snap")?;
            output(crackle, answers.iter().map(|_| [0.0; 3]), "crackle")?;
            output(pot, answers.iter().map(|answer| answer.potential), "pot")?;
            output(nn, answers.iter().map(|answer| answer.nearest_or_minus_one()), "nn")?;
            output(nn_r2, answers.iter().map(|answer| answer.distance_squared), "nn_r2")
        }
    })
}
