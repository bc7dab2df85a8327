//! The engine behind the GRAPE libraries. `clients/` tests the libraries themselves, from C.

mod accuracy;
mod awkward;
mod devices;
mod sources;

use mote::grape::{Answer, Engine, Sink, Source};
use mote::gravity::{Body, Order, Precision, Settings, oracle};
use mote::{Device, Particles};

/// The worst error of one sink from `f32` terms, and from `f64` terms.
const ROUNDED: f64 = 1e-5;
const EXACT: f64 = 1e-12;

/// A Plummer sphere whose ids are not its addresses, with unequal masses and made-up accelerations.
fn cluster(count: usize, seed: u64) -> Vec<Body> {
    let stars = Particles::plummer(count, seed);
    let other = Particles::plummer(count, seed + 1000);
    let body = |row: usize| Body {
        id: 7 * (count - row) as u32,
        mass: stars.mass[row] * (1 + row % 5) as f64,
        position: stars.position[row],
        velocity: stars.velocity[row],
        derivatives: [other.velocity[row]; 6],
        time: 0.0,
    };
    (0..count).map(body).collect()
}

fn at(id: u32, mass: f64, position: [f64; 3], velocity: [f64; 3]) -> Body {
    Body { id, mass, position, velocity, ..Body::default() }
}

fn store<const R: usize>(engine: &mut Engine<R>, address: usize, body: &Body) -> mote::Result<()> {
    let Body { id, mass, time, position, velocity, derivatives } = *body;
    let derivatives = std::array::from_fn(|pair| [derivatives[2 * pair], derivatives[2 * pair + 1]]);
    engine.store(address as u32, id, Source { mass, time, position, velocity, derivatives })
}

/// An engine on `copies` of a device, with `sources` at their rows.
fn loaded<const R: usize>(device: &Device, copies: usize, sources: &[Body]) -> Engine<R> {
    let mut engine = Engine::new(&vec![device.clone(); copies]).unwrap();
    sources.iter().enumerate().for_each(|(address, body)| store(&mut engine, address, body).unwrap());
    engine
}

fn sink<const R: usize>(body: &Body) -> Sink<R> {
    let rates = std::array::from_fn(|level| [&body.velocity, &body.derivatives[0]][level]);
    Sink::new(body.id, &body.position, rates, 0.0)
}

fn answers<const R: usize>(
    engine: &mut Engine<R>,
    sources: usize,
    sinks: &[Body],
    softening: f64,
) -> mote::Result<Vec<Answer<R>>> {
    engine.start(sources as u32, softening * softening, sinks.iter().map(sink))?;
    Ok(engine.finish(true)?.to_vec())
}

/// The squared distance and the address of each source that `sink` does not skip.
fn others<'a>(sink: &'a Body, sources: &'a [Body]) -> impl Iterator<Item = (f64, usize)> + 'a {
    let squared =
        |source: &Body| (0..3).map(|axis| (source.position[axis] - sink.position[axis]).powi(2)).sum();
    sources
        .iter()
        .zip(0..)
        .filter(|(source, _)| source.id != sink.id)
        .map(move |(source, address)| (squared(source), address))
}

/// Compares every sink's field with the oracle's, and its nearest source with that of a plain search.
#[track_caller]
fn check<const R: usize>(
    engine: &mut Engine<R>,
    sources: &[Body],
    sinks: &[Body],
    softening: f64,
    tolerance: f64,
) {
    let found = answers(engine, sources.len(), sinks, softening).unwrap();
    let mut settings = Settings::new(Order::ALL[R], Precision::Double);
    settings.softening = softening;
    let truth = oracle::fields(&settings, sinks, sources);
    for level in 0..=R {
        let vector =
            |answer: &Answer<R>| if level == 0 { answer.acceleration } else { answer.derivatives[level - 1] };
        let errors =
            oracle::relative_errors(&found.iter().map(vector).collect::<Vec<_>>(), truth.vectors()[level]);
        assert!(errors.iter().all(|&error| error <= tolerance), "derivative {level}: {:?}", errors.last());
    }
    for ((sink, answer), potential) in sinks.iter().zip(found).zip(truth.potential) {
        assert!(
            (answer.potential - potential).abs() <= tolerance * potential.abs(),
            "{answer:?}, not {potential}"
        );
        let nearest = others(sink, sources).min_by(|a, b| a.0.total_cmp(&b.0));
        assert_eq!(
            answer.nearest_or_minus_one(),
            nearest.map_or(-1, |(_, address)| sources[address].id as i32)
        );
        assert!(
            nearest.is_none_or(|(squared, _)| (answer.distance_squared - squared).abs() <= EXACT * squared)
        );
    }
}
