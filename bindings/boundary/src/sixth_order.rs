//! What Sapporo2's 6th-order interface and Yebisu's have in common. Both libraries export the C functions here.

use anyhow::Result;
use mote::grape::{Answer, Engine, Sink, Source};

use crate::{Interface, Vector, count, guarded, notify, required, wanted_gpus};

/// What the interface remembers besides the sources.
#[derive(Default)]
pub struct State {
    /// By address. It is only ever handed back.
    softenings_squared: Vec<f64>,
    warned_of_softenings: bool,
}

/// The interface.
// SAFETY: the header's contract.
pub static SIXTH: Interface<2, State> = unsafe { Interface::new("initialize") };

/// A body as it is predicted, in Yebisu's layout.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(missing_docs, reason = "the C header describes the fields")]
pub struct Predictor {
    pub position: Vector,
    pub velocity: Vector,
    pub acceleration: Vector,
    pub mass: f64,
    pub id: f64,
    pub softening_squared: f64,
}

/// A vector that a client passes in.
pub type In<'a> = Option<&'a Vector>;

/// Stores a source, given its position and five derivatives.
pub fn store(symbol: &str, addr: i32, motion: [In; 6], mass: f64, time: f64, id: i32, eps2: f64) {
    SIXTH.call(symbol, |engine, state| {
        let vector = |level: usize| {
            required(motion[level], ["x", "v", "acc", "jerk", "snap", "crackle"][level]).copied()
        };
        let derivatives = [[vector(2)?, vector(3)?], [vector(4)?, vector(5)?]];
        let source = Source { mass, time, position: vector(0)?, velocity: vector(1)?, derivatives };
        engine.store(count(addr, "addr")?, id.cast_unsigned(), source)?;
        let softenings = &mut state.softenings_squared;
        let address = addr as usize;
        softenings.resize(softenings.len().max(address + 1), 0.0);
        softenings[address] = eps2;
        Ok(())
    })
}

impl State {
    /// The source at an address.
    pub fn predictor(&self, engine: &mut Engine<2>, addr: i32) -> Result<Predictor> {
        let (record, body) = engine.source(count(addr, "addr")?)?;
        let [velocity, acceleration] = body.rates;
        let id = record.id.cast_signed().into();
        let softening_squared = self.softenings_squared[addr as usize];
        Ok(Predictor {
            position: body.position,
            velocity,
            acceleration,
            mass: body.mass,
            id,
            softening_squared,
        })
    }

    /// The fields of the first `nj` sources, with the first sink's softening for every pair.
    pub fn answers<'a>(
        &mut self,
        engine: &'a mut Engine<2>,
        sinks: &[Predictor],
        nj: i32,
    ) -> Result<&'a [Answer<2>]> {
        let softening_squared = sinks.first().map_or(0.0, |sink| sink.softening_squared);
        if !self.warned_of_softenings && sinks.iter().any(|sink| sink.softening_squared != softening_squared)
        {
            notify("the sinks' eps2 differ, but as in Sapporo2 the first sink's is used for every pair");
            self.warned_of_softenings = true;
        }
        let sinks = sinks.iter().map(|sink| {
            Sink::new(
                (sink.id as i32).cast_unsigned(),
                &sink.position,
                [&sink.velocity, &sink.acceleration],
                0.0,
            )
        });
        engine.start(count(nj, "nj")?, softening_squared, sinks)?;
        Ok(engine.finish(true)?)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn initialize_special(ndev: i32, list: *const i32) {
    // SAFETY: the header's contract.
    guarded("initialize_special", || SIXTH.open(unsafe { wanted_gpus(ndev, list) }?))
}

#[unsafe(no_mangle)]
extern "C" fn predict_all(time: f64, _nj: i32) {
    SIXTH.call("predict_all", |engine, _| Ok(engine.predict(time)?))
}

/// Stores reach the card with the next force call, so there is nothing to flush.
#[unsafe(no_mangle)]
extern "C" fn no_predict_all(_time: f64, _nj: i32) {}
