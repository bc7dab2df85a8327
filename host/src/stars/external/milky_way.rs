//! MWPotential2014, the model of the Milky Way of Bovy (2015), as galpy defines it.

use kernels_gpu::stars::external::Component;
use kernels_gpu::stars::gravity::Body;

use super::spec::{Key, Spec};
use crate::{Error, Result};

pub const NAME: &str = "MWPotential2014";

/// The Sun's distance from the centre, in pc.
const SOLAR_RADIUS: f64 = 8000.0;
/// The circular speed there, in km/s.
const CIRCULAR_SPEED: f64 = 220.0;
/// G in pc (km/s)^2 per solar mass.
const G_KM_S: f64 = 4.300_917_270_036_28e-3;
/// A km/s in pc per million Julian years.
const KM_S_IN_PC_MYR: f64 = 1.022_712_165_045_695;
/// How far G may be from that of a known system of units. It admits 0.0043, 0.004302 and 0.0045.
const G_TOLERANCE: f64 = 1e-3;

/// A parsec and a km/s, in a run's units.
struct Units {
    parsec: f64,
    km_s: f64,
}

impl Units {
    fn of(spec: &Spec, g: f64) -> Result<Self> {
        if spec.has_settings() {
            let values = spec.values(&[Key::positive("pc"), Key::positive("msun")])?;
            let (length, mass) = (values[0], values[1]);
            return Ok(Self { parsec: 1.0 / length, km_s: (g * length / (G_KM_S * mass)).sqrt() });
        }
        let fits = |km_s: &f64| (g / (G_KM_S * km_s * km_s) - 1.0).abs() < G_TOLERANCE;
        let km_s = [1.0, KM_S_IN_PC_MYR].into_iter().find(fits).ok_or_else(|| {
            Error::Invalid(format!(
                "G = {g} does not tell the units. Write {NAME}:pc=L,msun=M, where the unit of length is L parsecs \
                 and that of mass is M solar masses. Or work in pc and solar masses, with G = 0.00430092 for km/s or \
                 G = 0.0044985 for pc/Myr"
            ))
        })?;
        Ok(Self { parsec: 1.0, km_s })
    }
}

/// The bulge, the disc and the halo.
pub fn components(spec: &Spec, g: f64) -> Result<[Component; 3]> {
    let Units { parsec, km_s } = Units::of(spec, g)?;
    let (radius, speed) = (SOLAR_RADIUS * parsec, CIRCULAR_SPEED * km_s);
    let sun = Body { position: [radius, 0.0, 0.0], position_low: [0.0; 3], mass: 0.0, rates: [] };
    // The model gives each part's share of the force on the Sun, not its mass.
    let part = |kind, share: f64, scale: f64, height: f64| {
        let mut component = Component { kind, parameters: [1.0, scale * parsec, height * parsec, 0.0, 0.0] };
        let unit_pull = -component.field(&sun).acceleration[0];
        component.parameters[0] = share * speed * speed / radius / unit_pull;
        component
    };
    Ok([
        part(Component::BULGE, 0.05, 1900.0, 0.0),
        part(Component::MIYAMOTO_NAGAI, 0.6, 3000.0, 280.0),
        part(Component::NFW, 0.35, 16000.0, 0.0),
    ])
}
