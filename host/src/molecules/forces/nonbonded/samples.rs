//! Built-in systems at a liquid's density: molecules on a lattice, shaken and turned at random.

use std::array;

use super::{CombinationRule, Coulomb, Modifier, PairTable, Settings, System, ewald_beta};
use crate::particles::SplitMix;

pub const WATER_ANGLE: f64 = 109.47_f64.to_radians();

pub const ARGON_SIGMA: f64 = 0.3405;
pub const ARGON_EPSILON: f64 = 0.996;
/// In atoms to a cube of side sigma.
pub const ARGON_DENSITY: f64 = 0.8442;

/// SPC/E (Berendsen, Grigera & Straatsma 1987), with a cutoff of 1 nm and either Ewald or a reaction field.
/// `sides` counts molecules, and must be 7 or more.
pub fn water(sides: [usize; 3], ewald: bool) -> (Settings, System) {
    let coulomb = match ewald {
        true => Coulomb::Ewald { beta: ewald_beta(1.0, 1e-5), shifted: true },
        false => Coulomb::ReactionField { permittivity: f64::INFINITY },
    };
    let (sin, cos) = WATER_ANGLE.sin_cos();
    let mut random = SplitMix(1);
    let system = water_lattice(sides, |_| {
        let shake = random.on_sphere(0.03);
        let first = random.on_sphere(1.0);
        let other = random.on_sphere(1.0);
        let along: f64 = (0..3).map(|axis| first[axis] * other[axis]).sum();
        let second: [f64; 3] = array::from_fn(|axis| {
            cos * first[axis] + sin * (other[axis] - along * first[axis]) / (1.0 - along * along).sqrt()
        });
        [shake, first, second]
    });
    (Settings::new(1.0, coulomb, Modifier::PotentialShift), system)
}

/// For each site's indices, `place` gives the oxygen's offset from the site and the directions of its two bonds.
pub fn water_lattice(sides: [usize; 3], mut place: impl FnMut([f64; 3]) -> [[f64; 3]; 3]) -> System {
    const SPACING: f64 = 0.310_343;
    const BOND: f64 = 0.1;
    const HYDROGEN_CHARGE: f64 = 0.4238;
    let mut system = empty(sides, SPACING, &[[0.316_557, 0.650_194], [0.0, 0.0]]);
    for site in sites(sides) {
        let [shake, first, second] = place(site);
        let oxygen: [f64; 3] = array::from_fn(|axis| site[axis] * SPACING + shake[axis]);
        let start = system.positions.len() as u32;
        system.positions.push(oxygen);
        system
            .positions
            .extend([first, second].map(|bond| array::from_fn(|axis| oxygen[axis] + BOND * bond[axis])));
        system.charges.extend([-2.0 * HYDROGEN_CHARGE, HYDROGEN_CHARGE, HYDROGEN_CHARGE]);
        system.types.extend([0, 1, 1]);
        system.exclusions.extend([[start, start + 1], [start, start + 2], [start + 1, start + 2]]);
    }
    system
}

/// Argon at a reduced density of 0.8442, cut off at 2.5 sigma. `side` counts cells of four atoms, 3 or more.
pub fn argon(side: usize) -> (Settings, System) {
    let system = argon_lattice([side; 3], ARGON_DENSITY, 0.15 * ARGON_SIGMA);
    (Settings::new(2.5 * ARGON_SIGMA, Coulomb::None, Modifier::PotentialShift), system)
}

/// Each atom is `shake` away from its site.
pub fn argon_lattice(sides: [usize; 3], density: f64, shake: f64) -> System {
    let spacing = ARGON_SIGMA * (4.0 / density).cbrt();
    let mut random = SplitMix(2);
    let mut system = empty(sides, spacing, &[[ARGON_SIGMA, ARGON_EPSILON]]);
    for site in sites(sides) {
        for corner in [[0.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]] {
            let shake = random.on_sphere(shake);
            system.positions.push(array::from_fn(|axis| (site[axis] + corner[axis]) * spacing + shake[axis]));
        }
    }
    system.charges = vec![0.0; system.positions.len()];
    system.types = vec![0; system.positions.len()];
    system
}

fn empty(sides: [usize; 3], spacing: f64, types: &[[f64; 2]]) -> System {
    System {
        cell: array::from_fn(|row| {
            array::from_fn(|axis| if axis == row { sides[axis] as f64 * spacing } else { 0.0 })
        }),
        table: PairTable::combined(CombinationRule::Geometric, types).expect("valid parameters"),
        ..System::default()
    }
}

fn sites([x, y, z]: [usize; 3]) -> impl Iterator<Item = [f64; 3]> {
    (0..x * y * z).map(move |site| [site / (y * z), site / z % y, site % z].map(|index| index as f64))
}

/// A system repeated `copies` times along each of its box's vectors. Molecules must not be split by the box.
pub fn replicated(system: &System, copies: [usize; 3]) -> System {
    let count = copies.iter().product();
    let mut large = System {
        cell: array::from_fn(|row| system.cell[row].map(|part| part * copies[row] as f64)),
        charges: system.charges.repeat(count),
        types: system.types.repeat(count),
        table: system.table.clone(),
        ..System::default()
    };
    for turns in sites(copies) {
        let offset: [f64; 3] =
            array::from_fn(|axis| (0..3).map(|row| turns[row] * system.cell[row][axis]).sum());
        let first = large.positions.len() as u32;
        large.positions.extend(
            system.positions.iter().map(|position| array::from_fn(|axis| position[axis] + offset[axis])),
        );
        large.exclusions.extend(system.exclusions.iter().map(|pair| pair.map(|atom| first + atom)));
    }
    large
}
