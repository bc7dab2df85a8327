//! `pull = yes`.

use kernels_gpu::molecules::alchemy::lambdas::Component;
use kernels_gpu::molecules::pull::{Coordinate, GROUPS, Member, shape};

use super::path_of;
use super::refusals::Refusals;
use crate::formats::tpr::{Pull, PullCoordinate, PullGeometry, PullGroup, PullType, RunInput};
use crate::molecules::system::pulling::{PulledGroup, Pulling};

pub fn describe(input: &RunInput, refused: &mut Refusals) -> Option<Pulling> {
    let pull = input.parameters.rare.pull.as_ref().filter(|pull| !pull.coordinates.is_empty())?;
    refused.unless(!pull.xout_average, "pull-xout-average", "yes");
    refused.unless(!pull.fout_average, "pull-fout-average", "yes");
    let lambda =
        path_of(input).map_or(0.0, |path| path.at_step(input.parameters.init_step)[Component::Mass as usize]);
    let masses = Vec::from_iter(
        input.topology.atoms().map(|atom| atom.mass + lambda * (atom.state_b.mass - atom.mass)),
    );
    let groups =
        pull.groups.iter().enumerate().map(|(number, options)| group(number, options, &masses, refused));
    let groups = Vec::from_iter(groups);
    let coordinates =
        (1..).zip(&pull.coordinates).map(|(number, options)| coordinate(number, options, pull, refused));
    let coordinates = Vec::from_iter(coordinates);
    Some(Pulling {
        groups: groups.into_iter().collect::<Option<_>>()?,
        coordinates: coordinates.into_iter().collect::<Option<_>>()?,
        follows_centres: pull.pbc_ref_prev_step_com,
        interval: pull.reading_interval() as u64,
    })
}

fn group(number: usize, options: &PullGroup, masses: &[f64], refused: &mut Refusals) -> Option<PulledGroup> {
    let PullGroup { atoms, weights, pbcatom } = options;
    let mut refuse = |what: &str| {
        refused.add([format!("pull-group{number} {what}")]);
        None
    };
    let reference_atom = match atoms[..] {
        [] if number == 0 => return Some(PulledGroup { members: Vec::new(), reference_atom: 0 }),
        [] => return refuse("without atoms"),
        [only] => only,
        _ if *pbcatom < 0 => return refuse("with a pbcatom of -1, which weighs by a cosine"),
        _ => *pbcatom,
    };
    if atoms.iter().chain([&reference_atom]).any(|&atom| atom as usize >= masses.len()) {
        return refuse("with atoms that the system lacks");
    }
    // A lone atom is its own centre, even without mass.
    let mass_of = |atom: i32| if atoms.len() == 1 { 1.0 } else { masses[atom as usize] };
    let weight_of = |(index, &atom): (usize, &i32)| mass_of(atom) * weights.get(index).unwrap_or(&1.0);
    let total: f64 = atoms.iter().enumerate().map(weight_of).sum();
    if total == 0.0 {
        return refuse("without mass");
    }
    let member = |(index, atom): (usize, &i32)| Member {
        atom: *atom as u32,
        weight: (weight_of((index, atom)) / total) as f32,
    };
    Some(PulledGroup {
        members: atoms.iter().enumerate().map(member).collect(),
        reference_atom: reference_atom as u32,
    })
}

fn coordinate(
    number: usize,
    options: &PullCoordinate,
    pull: &Pull,
    refused: &mut Refusals,
) -> Option<Coordinate> {
    let &PullCoordinate { kind, geometry, dim, origin, vec, init, rate, k, k_b, .. } = options;
    let bounds = match kind {
        PullType::Umbrella | PullType::ConstantForce => Some([f32::NEG_INFINITY, f32::INFINITY]),
        PullType::FlatBottom => Some([0.0, f32::INFINITY]),
        PullType::FlatBottomHigh => Some([f32::NEG_INFINITY, 0.0]),
        PullType::Constraint | PullType::External => None,
    };
    let bounds = refused.if_none(bounds, &format!("pull-coord{number}-type"), kind);
    let form = match geometry {
        PullGeometry::Distance => Some((shape::DISTANCE, 2)),
        PullGeometry::Direction => Some((shape::DIRECTION, 2)),
        PullGeometry::Cylinder => Some((shape::CYLINDER, 2)),
        PullGeometry::DirectionPeriodic => Some((shape::PERIODIC_DIRECTION, 2)),
        PullGeometry::DirectionRelative => Some((shape::RELATIVE_DIRECTION, 4)),
        PullGeometry::Angle => Some((shape::ANGLE, 4)),
        PullGeometry::Dihedral => Some((shape::DIHEDRAL, GROUPS)),
        PullGeometry::AngleAxis => Some((shape::AXIS_ANGLE, 2)),
        PullGeometry::Transformation => None,
    };
    let form = form.filter(|&(_, count)| count == options.groups.len());
    let (shape, count) = refused.if_none(form, &format!("pull-coord{number}-geometry"), geometry)?;
    let mut groups = [0; GROUPS];
    groups[..count].copy_from_slice(&options.groups);
    if groups[usize::from(shape != shape::CYLINDER)..count].contains(&0) {
        refused.add([format!("pull-coord{number}-groups with the group 0 in such a place")]);
    }
    let unit = if options.is_angle() { 1_f64.to_radians() } else { 1.0 };
    Some(Coordinate {
        shape,
        is_linear: (kind == PullType::ConstantForce).into(),
        groups,
        start: unit * init,
        rate: unit * rate,
        origin,
        axis: vec.map(|part| part as f32),
        mask: dim.map(f32::from),
        bounds: bounds?,
        k: [k as f32, k_b as f32],
        padding: 0,
        inverse_squared_radius: pull.cylinder_r.powi(-2) as f32,
    })
}
