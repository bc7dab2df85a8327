//! Looks for jerks that cancel too far for a card's `f32` terms, whenever the fastest source has become much faster.

use kernels_gpu::stars::grape::Record;

use super::call::Call;
use crate::stars::gravity::{Body, Cancellation, Order, may_cancel_jerk, stride_for};

#[derive(Default)]
pub struct JerkCheck {
    /// The next check comes when a source is faster than this.
    speed: f64,
}

impl JerkCheck {
    /// Finds cancellation once at most. No source has been faster than `top_speed`.
    pub fn run(&mut self, stored: &[Record<1>], call: &Call<1>, top_speed: f64) -> Option<Cancellation> {
        if top_speed <= self.speed || call.sources == 0 {
            return None;
        }
        self.speed = 2.0 * top_speed;
        let sources = &stored[..call.sources as usize];
        let body = |record: &Record<1>| {
            let predicted = record.predicted(call.clock);
            let [velocity] = predicted.rates;
            Body {
                id: record.id,
                mass: predicted.mass,
                position: predicted.position,
                velocity,
                ..Body::default()
            }
        };
        let sample: Vec<Body> = sources.iter().step_by(stride_for(sources.len())).map(body).collect();
        let mass = sources.iter().map(|record| record.source.mass.abs()).sum();
        if !may_cancel_jerk(&sample, sources.len(), mass, top_speed) {
            return None;
        }
        let bodies: Vec<Body> = sources.iter().map(body).collect();
        let found = Cancellation::find(&bodies, Order::Four, call.softening_squared.sqrt())?;
        self.speed = f64::INFINITY;
        Some(found)
    }
}
