//! The galaxy around a cluster.

use kernels_gpu::stars::external::Component;
use kernels_gpu::stars::gravity::{Body, Field};
use kernels_gpu::vector::Vector;

/// A sum of fixed potentials about the origin. The default is empty space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExternalField {
    /// The terms of the sum.
    pub components: Vec<Component>,
}

impl ExternalField {
    /// Whether it is empty space.
    pub fn is_empty(&self) -> bool {
        self.components.is_empty()
    }

    /// The field at `body`, with the first `R` time derivatives of the acceleration along the body's path.
    pub fn field<const R: usize>(&self, body: &Body<f64, R>) -> Field<f64, R> {
        let mut total = Field::splat(0.0);
        for component in &self.components {
            let mut part = component.field(body);
            for number in 0..Field::<f64, R>::COMPONENTS {
                *total.component(number) += *part.component(number);
            }
        }
        total
    }

    /// The potential at a point.
    pub fn potential(&self, position: Vector<f64>) -> f64 {
        -self.field(&Body { position, position_low: [0.0; 3], mass: 0.0, rates: [] }).depth
    }

    /// The acceleration at a point.
    pub fn acceleration(&self, position: Vector<f64>) -> Vector<f64> {
        self.field(&Body { position, position_low: [0.0; 3], mass: 0.0, rates: [] }).acceleration
    }
}
