//! The names of the potentials, and their parameters.

use kernels_gpu::stars::external::Component;

use super::milky_way;
use super::spec::{Key, Spec};
use crate::{Error, Result};

struct Potential {
    kind: u64,
    /// None for one that is only part of a named galaxy.
    name: Option<&'static str>,
    /// In the order of [`Component::parameters`].
    keys: &'static [Key],
}

const MASS: Key = Key::positive("mass");

const POTENTIALS: [Potential; 6] = [
    Potential { kind: Component::POINT_MASS, name: Some("point-mass"), keys: &[MASS] },
    Potential { kind: Component::PLUMMER, name: Some("plummer"), keys: &[MASS, Key::positive("a")] },
    Potential {
        kind: Component::MIYAMOTO_NAGAI,
        name: Some("miyamoto-nagai"),
        keys: &[MASS, Key::positive_or_zero("a"), Key::positive("b")],
    },
    Potential { kind: Component::NFW, name: Some("nfw"), keys: &[MASS, Key::positive("a")] },
    Potential {
        kind: Component::LOGARITHMIC,
        name: Some("logarithmic"),
        keys: &[Key::positive("v"), Key::positive_or_zero("core"), Key::positive("q")],
    },
    Potential { kind: Component::BULGE, name: None, keys: &[MASS, Key::positive("cutoff")] },
];

/// The single potential that `spec` names.
pub fn component(spec: &Spec, g: f64) -> Result<Component> {
    let is_named = |potential: &&Potential| potential.name.is_some_and(|name| spec.is_named(name));
    let Some(potential) = POTENTIALS.iter().find(is_named) else {
        let names = Vec::from_iter(POTENTIALS.iter().filter_map(|potential| potential.name)).join(", ");
        return Err(Error::Invalid(format!("its name is none of {names} and {}", milky_way::NAME)));
    };
    let values = spec.values(potential.keys)?;
    let mut parameters = [0.0; 5];
    parameters[..values.len()].copy_from_slice(&values);
    parameters[0] *= if potential.kind == Component::LOGARITHMIC { values[0] } else { g };
    Ok(Component { kind: potential.kind, parameters })
}

/// Whether the kind is known and the parameters are in range. Their squares must be representable too.
pub fn is_valid(component: &Component) -> bool {
    POTENTIALS.iter().find(|potential| potential.kind == component.kind).is_some_and(|potential| {
        let (used, unused) = component.parameters.split_at(potential.keys.len());
        let in_range =
            |(key, &value): (&Key, &f64)| key.allows(value) && (value == 0.0 || (value * value).is_normal());
        potential.keys.iter().zip(used).all(in_range) && unused.iter().all(|&value| value == 0.0)
    })
}
