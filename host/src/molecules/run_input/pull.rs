//! `pull = yes`.

use kernels_gpu::molecules::alchemy::lambdas::Component;
use kernels_gpu::molecules::pull::{Coordinate, GROUPS, Member, shape};

use super::refusals::Refusals;
use super::{expression, method, path_of};
use crate::formats::tpr::{Integrator, Pull, PullCoordinate, PullGeometry, PullGroup, PullType, RunInput};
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
    let mut nodes = Vec::new();
    for (index, options) in pull.coordinates.iter().enumerate() {
        let name = format!("pull-coord{}", index + 1);
        if options.kind == PullType::Constraint {
            refused.add(
                obstacle_to_constraint(input, pull, options)
                    .map(|what| format!("{name}-type = constraint with {what}")),
            );
        }
        if options.geometry == PullGeometry::Transformation {
            let fault =
                expression::compile(&options.expression, &pull.coordinates[..index], &mut nodes).err();
            refused.add(fault.map(|fault| format!("{name}-expression with {fault}")));
        }
    }
    Some(Pulling {
        nodes,
        tolerance: pull.constr_tol,
        groups: groups.into_iter().collect::<Option<_>>()?,
        coordinates: coordinates.into_iter().collect::<Option<_>>()?,
        follows_centres: pull.pbc_ref_prev_step_com,
        interval: pull.reading_interval() as u64,
    })
}

fn obstacle_to_constraint(input: &RunInput, pull: &Pull, options: &PullCoordinate) -> Option<String> {
    let integrator = input.parameters.integrator;
    let frozen = method::frozen_atoms(input);
    let mut atoms = options.groups.iter().flat_map(|&group| &pull.groups[group as usize].atoms);
    if !matches!(integrator, Integrator::Md | Integrator::Sd) {
        Some(format!("integrator = {integrator}"))
    } else if !matches!(
        options.geometry,
        PullGeometry::Distance | PullGeometry::Direction | PullGeometry::DirectionPeriodic
    ) {
        Some(format!("geometry = {}", options.geometry))
    } else if options.groups.first() == options.groups.get(1) {
        Some("one group at both ends".into())
    } else {
        let is_frozen = |&atom: &i32| frozen.binary_search_by_key(&(atom as u32), |&(atom, _)| atom).is_ok();
        atoms.any(is_frozen).then(|| "frozen atoms".into())
    }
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
        PullType::Constraint => Some([0.0; 2]),
        PullType::External => None,
    };
    let bounds = refused.if_none(bounds, &format!("pull-coord{number}-type"), kind);
    let form = match geometry {
        PullGeometry::Distance => (shape::DISTANCE, 2),
        PullGeometry::Direction => (shape::DIRECTION, 2),
        PullGeometry::Cylinder => (shape::CYLINDER, 2),
        PullGeometry::DirectionPeriodic => (shape::PERIODIC_DIRECTION, 2),
        PullGeometry::DirectionRelative => (shape::RELATIVE_DIRECTION, 4),
        PullGeometry::Angle => (shape::ANGLE, 4),
        PullGeometry::Dihedral => (shape::DIHEDRAL, GROUPS),
        PullGeometry::AngleAxis => (shape::AXIS_ANGLE, 2),
        PullGeometry::Transformation => (shape::TRANSFORMATION, 0),
    };
    let form = Some(form).filter(|&(_, count)| count == options.groups.len());
    let (shape, count) = refused.if_none(form, &format!("pull-coord{number}-geometry"), geometry)?;
    let mut groups = [0; GROUPS];
    groups[..count].copy_from_slice(&options.groups);
    if groups[..count].iter().skip(usize::from(shape != shape::CYLINDER)).any(|&group| group == 0) {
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
        mask: dim.map(|counts| f32::from(counts && count > 0)),
        bounds: bounds?,
        k: if kind == PullType::Constraint { [0.0; 2] } else { [k as f32, k_b as f32] },
        is_constraint: (kind == PullType::Constraint).into(),
        inverse_squared_radius: pull.cylinder_r.powi(-2) as f32,
    })
}
