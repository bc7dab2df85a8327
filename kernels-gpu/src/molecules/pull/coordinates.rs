//! From the centres to the forces on them, and from those to the atoms.

use core::f64::consts::TAU;

use super::centres::InCylinder;
use super::geometry::{self, Links};
use super::{Coordinate, GROUPS, Member, PARTS, PullArgs, Reading, Share, TOTALS, separation, shape};
use crate::molecules::alchemy::lambdas::{Component, between};
use crate::molecules::nonbonded::layout::{Cell, position_of};
use crate::molecules::virial::{VIRIALS, Virial};
use crate::simt;
use crate::unroll;
use crate::vector::{Vector, scale_add, scaled, sum, vector};

/// Brings a dihedral's angle into the range from -pi to pi.
#[inline(always)]
fn wrapped(coordinate: &Coordinate, angle: f64) -> f64 {
    let turns = f64::from(simt::floor_f32((angle / TAU + 0.5) as f32));
    if coordinate.shape == shape::DIHEDRAL { angle - TAU * turns } else { angle }
}

#[inline(always)]
pub fn centres_of(args: &PullArgs, number: u32, coordinate: &Coordinate) -> [Vector<f64>; GROUPS] {
    let mut centres = [[0.0; 3]; GROUPS];
    unroll!(for place in 0..GROUPS {
        let group = args.groups.get(coordinate.groups[place]);
        if group.end > group.first {
            centres[place] = args.centre_of(coordinate.groups[place]);
        }
    });
    if coordinate.shape == shape::CYLINDER {
        let cylinder = args.cylinders.get(number);
        centres[0] = scale_add(cylinder.height, coordinate.axis.map(f64::from), cylinder.base);
    }
    centres
}

#[inline(always)]
fn links_of(cell: &Cell, coordinate: &Coordinate, centres: &[Vector<f64>; GROUPS], reference: f64) -> Links {
    let mut links = [[0.0; 3]; GROUPS / 2];
    unroll!(for link in 0..3 {
        let mut tail = centres[2 * link];
        let mut expected = [0.0; 3];
        if link == 0 && coordinate.groups[0] == 0 {
            tail = coordinate.origin;
        }
        if link == 0 && coordinate.shape == shape::PERIODIC_DIRECTION {
            expected = scaled(reference, coordinate.axis.map(f64::from));
        }
        let rest = separation(cell, sum(tail, expected), centres[2 * link + 1]);
        links[link] = vector(|axis| coordinate.mask[axis] * rest[axis] + expected[axis] as f32);
    });
    links
}

/// A coordinate's own potential at some value.
pub struct Potential {
    energy: f32,
    by_lambda: f32,
    pub force: f32,
}

impl Potential {
    #[inline(always)]
    pub fn at(args: &PullArgs, coordinate: &Coordinate, value: f64) -> Self {
        let [least, greatest] = coordinate.bounds;
        let deviation = wrapped(coordinate, value - coordinate.reference_at(args.context.time()));
        let deviation = (deviation as f32).max(least).min(greatest);
        let [at_unit_k, by_value] = if coordinate.is_linear == 0 {
            [0.5 * deviation * deviation, deviation]
        } else {
            [value as f32, 1.0]
        };
        let lambda = if args.path.corners.is_empty() {
            0.0
        } else {
            args.path.present(&args.context, Component::Restraint as u32)
        };
        let k = between(coordinate.k, lambda);
        Self {
            energy: k * at_unit_k,
            by_lambda: (coordinate.k[1] - coordinate.k[0]) * at_unit_k,
            force: -k * by_value,
        }
    }
}

#[inline(always)]
pub fn coordinates(args: PullArgs) {
    let number = simt::global_index();
    if number >= args.coordinates.count() {
        return;
    }
    let coordinate = args.coordinates.get(number);
    let cell = Cell::load(args.places.cell);
    let reference = wrapped(&coordinate, coordinate.reference_at(args.context.time()));
    let centres = centres_of(&args, number, &coordinate);
    let links = links_of(&cell, &coordinate, &centres, reference);
    let (measured, gradients) = geometry::measure(&coordinate, links);
    let [transformed, passed] = if args.chain.is_empty() { [0.0; 2] } else { args.chain.get(number) };
    let value = if coordinate.shape == shape::TRANSFORMATION { transformed } else { measured.into() };
    if !args.chain.is_empty() {
        args.chain.set(number, [value, passed]);
    }

    let Potential { energy, by_lambda, force } = Potential::at(&args, &coordinate, value);
    let force = force + passed as f32;
    let is_reachable = match coordinate.shape {
        shape::DISTANCE => reference >= 0.0,
        shape::ANGLE | shape::AXIS_ANGLE => (0.0..=super::WIDEST_ANGLE).contains(&reference),
        _ => true,
    };
    let is_sound = is_reachable && value.is_finite() && geometry::are_short(&coordinate, &links, &cell);
    let force = if is_sound { force } else { f32::NAN };

    let mut virial = Virial::default();
    unroll!(for link in 0..3 {
        let [x, y, z] = scaled(force, gradients[link]);
        let place = GROUPS as u32 * number + 2 * link as u32;
        args.group_forces.set(place, [-x, -y, -z, force]);
        args.group_forces.set(place + 1, [x, y, z, force]);
        // As in GROMACS, the torque on a relative direction has no virial, and a periodic direction none at all.
        let has_virial = coordinate.shape != shape::PERIODIC_DIRECTION
            && (link == 0 || coordinate.shape != shape::RELATIVE_DIRECTION);
        if has_virial {
            virial.add(-0.5, [x, y, z], links[link]);
        }
    });
    if !args.totals.is_empty() {
        let totals = args.totals.skip(TOTALS as u32 * number);
        unroll!(for element in 0..VIRIALS {
            totals.set(element as u32, virial.0[element].into());
        });
        totals.set(VIRIALS as u32, energy.into());
        totals.set(VIRIALS as u32 + 1, by_lambda.into());
    }
    if let Some(first) = args.reading_index(number) {
        let links = links.map(|link| link.map(f64::from));
        let reading = Reading { value, reference, force: force.into(), links, centres };
        let parts: [Vector<f64>; PARTS] = bytemuck::cast(reading);
        unroll!(for part in 0..PARTS {
            args.readings.set(first + part as u32, parts[part]);
        });
    }
}

#[inline(always)]
pub fn forces(args: PullArgs) {
    let index = simt::global_index();
    if u64::from(index) >= args.shares.len() {
        return;
    }
    let Share { member: Member { atom, weight }, coordinate: number, place } = args.shares.get(index);
    let on_group = args.group_forces.get(GROUPS as u32 * number + place);
    let mut force = position_of(on_group);
    let coordinate = args.coordinates.get(number);
    // A cylinder's weights change as its atoms, or the second group, move across the axis.
    if coordinate.shape == shape::CYLINDER {
        let along = on_group[3];
        let cylinder = args.cylinders.get(number);
        if place == 0 {
            let arm = separation(&Cell::load(args.places.cell), cylinder.base, args.position_of(atom));
            let InCylinder { height, factor, gradient } = InCylinder::at(&coordinate, arm);
            force = scale_add(along * (cylinder.height as f32 - height), gradient, scaled(factor, force));
            force = scaled(cylinder.weight.recip() as f32, force);
        } else {
            force = scale_add(along, cylinder.slope.map(|part| part as f32), force);
        }
    }
    args.places.sums.add_in_any_layout(args.places.slot_of.get(atom), scaled(weight, force));
}
