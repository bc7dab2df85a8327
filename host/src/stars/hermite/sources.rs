//! What pulls on the bodies that leave the block steps or enter them, as the host sums it.

use kernels_gpu::stars::hermite::encounters::Encounters;
use kernels_gpu::vector::{difference, squared_length};

use super::ahmad_cohen::Listed;
use super::rows::{Move, Point, Rates, Rows, StarMove, add_rates, pull};
use super::search::{present, search};
use crate::Result;
use crate::device::threads;

/// Sources that one thread sums. It is fixed, so that the bits do not depend on the number of threads.
const SOURCES_A_TASK: usize = 2048;

pub enum Sources<'a> {
    /// Every body.
    All,
    /// A body's neighbours, and its regular field.
    Listed(Listed<'a>),
}

/// A field, and the largest square of the rate at which the distance to one of its sources changes by itself.
type Sum = (Rates, f64);

impl Sources<'_> {
    /// It must come before anything is asked about these `bodies`.
    pub fn prepare(&mut self, bodies: &[u32]) -> Result<()> {
        if let Self::Listed(listed) = self { listed.read(bodies) } else { Ok(()) }
    }

    /// The pull of all other bodies as points, and the shortest time in which its distance to one changes by itself.
    pub fn field_at(&self, rows: &Rows, body: u32, time: f64) -> (Rates, f64) {
        let sink = rows.point(body, time);
        let sum = |sources: &mut dyn Iterator<Item = (u32, f64)>| {
            let others = sources.filter(|&(other, _)| other != body);
            sum_over(others.map(|(other, share)| (rows.point(other, time), share)), &sink, rows.rates)
        };
        let parts = match self {
            Self::All => threads::map((0..rows.sources).step_by(SOURCES_A_TASK), |first| {
                sum(&mut (first..rows.sources.min(first + SOURCES_A_TASK as u32)).map(|other| (other, 1.0)))
            }),
            Self::Listed(listed) => {
                let regular = listed.regular(body, &sink, time, rows.unit);
                vec![sum(&mut listed.neighbours(body)), (regular, (listed.horizon() * rows.unit).powi(-2))]
            }
        };
        let mut field = [[0.0; 3]; 4];
        let mut fastest = 0.0_f64;
        for (part, rate) in parts {
            add_rates(&mut field, 1.0, &part);
            fastest = fastest.max(rate);
        }
        (field, fastest.sqrt().recip())
    }

    /// Some ascending `bodies` that have just reached `now`, each with each of its neighbours, ascending.
    pub fn sightings(&self, rows: &Rows, encounters: &Encounters, now: f64, bodies: &[u32]) -> Vec<[u32; 2]> {
        let Self::Listed(listed) = self else {
            let watched: Vec<[u32; 2]> = bodies.iter().map(|&body| [body, rows.level(body)]).collect();
            return search(rows, encounters, now, &watched).sightings;
        };
        let mut sightings = Vec::new();
        for &body in bodies {
            let own = present(rows, body, now);
            let step = rows.step(body) * rows.unit;
            let is_near = |&other: &u32| {
                other != body
                    && encounters.sight(&own, step, rows.reach(body), &present(rows, other, now)).is_near
            };
            let others = listed.neighbours(body).map(|(other, _)| other);
            sightings.extend(others.filter(is_near).map(|other| [body, other]));
        }
        sightings.sort_unstable();
        sightings.dedup();
        sightings
    }

    /// Takes note of where bodies and stars have gone.
    pub fn follow(&mut self, moves: &[Move], stars: &[StarMove]) {
        if let Self::Listed(listed) = self {
            listed.follow(moves, stars);
        }
    }
}

fn sum_over(sources: impl Iterator<Item = (Point, f64)>, sink: &Point, rates: usize) -> Sum {
    let mut field = [[0.0; 3]; 4];
    let mut fastest = 0.0_f64;
    for (source, share) in sources {
        add_rates(&mut field, share, &pull(sink, &source, rates));
        let squared = squared_length(difference(source.position, sink.position));
        let speed_squared = squared_length(difference(source.rates[0], sink.rates[0]));
        fastest = fastest.max(speed_squared.max((sink.mass + source.mass) / squared.sqrt()) / squared);
    }
    (field, fastest)
}
