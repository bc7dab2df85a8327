//! The galaxy around a cluster.

mod milky_way;
mod potentials;
mod spec;

use kernels_gpu::stars::external::{Component, Cusp};
use kernels_gpu::stars::gravity::{Body, Field};
use kernels_gpu::vector::{Vector, cross, dot, length, scaled, squared_length};
use spec::Spec;

use crate::error::require;
use crate::{Error, Result};

/// A sum of fixed potentials about the origin. The default is empty space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExternalField {
    /// The terms of the sum.
    pub components: Vec<Component>,
}

impl ExternalField {
    /// The sum of potentials such as `plummer:mass=1e10,a=500` or `MWPotential2014`, in the units of a run whose
    /// gravitational constant is `g`.
    pub fn parse(specs: &[impl AsRef<str>], g: f64) -> Result<Self> {
        let mut components = Vec::new();
        for text in specs.iter().map(AsRef::as_ref) {
            let named = |error| Error::Invalid(format!("the potential '{text}': {error}"));
            components.extend(components_of(text, g).map_err(named)?);
        }
        Ok(Self { components })
    }

    /// Whether every component is of a known kind, with its parameters in range.
    pub fn is_valid(&self) -> bool {
        self.components.iter().all(potentials::is_valid)
    }

    /// Whether it is empty space.
    pub fn is_empty(&self) -> bool {
        self.components.is_empty()
    }

    pub(crate) fn cusp(&self) -> Cusp {
        Cusp::of(&self.components)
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

    /// King's (1962) tidal radius of a cluster at this point of its orbit: r^3 = GM / (Omega^2 - d2Phi/dr2), where Omega
    /// is its angular speed about the origin. There is none in empty space, at the origin, or where the tide compresses.
    pub fn tidal_radius(
        &self,
        position: Vector<f64>,
        velocity: Vector<f64>,
        g_times_mass: f64,
    ) -> Option<f64> {
        let distance = length(position);
        if self.is_empty() || distance == 0.0 {
            return None;
        }
        let outward = scaled(1.0 / distance, position);
        let angular_speed_squared = squared_length(cross(outward, velocity)) / (distance * distance);
        // At unit speed, the jerk is the gradient of the acceleration.
        let probe = Body { position, position_low: [0.0; 3], mass: 0.0, rates: [outward] };
        let stretching = angular_speed_squared + dot(outward, self.field(&probe).derivatives[0]);
        (stretching > 0.0).then(|| libm::cbrt(g_times_mass / stretching))
    }
}

fn components_of(text: &str, g: f64) -> Result<Vec<Component>> {
    require!(g > 0.0 && g.is_finite(), "G must be positive and finite, not {g}");
    let spec = Spec::parse(text)?;
    let components = if spec.is_named(milky_way::NAME) {
        milky_way::components(&spec, g)?.to_vec()
    } else {
        vec![potentials::component(&spec, g)?]
    };
    require!(
        components.iter().all(potentials::is_valid),
        "its numbers are too large or too small for double precision: choose other units"
    );
    Ok(components)
}
