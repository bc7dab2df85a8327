//! `free-energy = yes`.

use kernels_gpu::molecules::alchemy::lambdas::{COMPONENTS, OVERSHOOT};
use kernels_gpu::molecules::alchemy::soft_core::{SoftCore, form};

use super::refusals::Refusals;
use crate::formats::tpr::{FreeEnergy, InteractionKind, RefcoordScaling, RunInput};
use crate::molecules::system::RestraintScaling;
use crate::molecules::system::alchemy::{Alchemy, Path};

/// The work and the memory of a step with energies grow with their number.
const MOST_STATES: usize = 1024;

pub fn describe<'a>(
    input: &'a RunInput,
    coulomb_constant: f64,
    refused: &mut Refusals,
) -> Option<Alchemy<'a>> {
    let parameters = &input.parameters;
    let options = parameters.rare.free_energy.as_ref()?;
    let path = path_of(input)?;
    let last_step = parameters.init_step.saturating_add(parameters.nsteps.max(0));
    let furthest = [parameters.init_step, last_step].map(|step| path.start + path.rate * step as f64);
    if furthest.iter().any(|&place| place > path.limit)
        || options.states.as_flattened().iter().any(|lambda| !(0.0..=1.0).contains(lambda))
    {
        refused.add(["a lambda that is not from 0 to 1".into()]);
    }
    refused
        .add((options.states.len() > MOST_STATES).then(|| format!("more than {MOST_STATES} lambda states")));
    refused.unless(
        options.separate_dhdl_file || options.dh_hist_size == 0,
        "dh-hist-size",
        options.dh_hist_size,
    );
    refuse_other_perturbations(input, refused);
    Some(Alchemy {
        path,
        foreign: &options.states,
        separate: options.separate,
        soft_core: soft_core(options, coulomb_constant, parameters.nonbonded.rcoulomb, refused),
        switches_force: !input.is_older_than(2024, 3),
        compares_masses: !input.is_older_than(2024, 4),
        restraint_scaling_b: match parameters.barostat.refcoord_scaling {
            RefcoordScaling::No => RestraintScaling::None,
            RefcoordScaling::All => RestraintScaling::All,
            RefcoordScaling::Com => RestraintScaling::Centres(&parameters.rare.restraint_centres_b),
        },
    })
}

/// The way of a free-energy run through its states.
pub fn path_of(input: &RunInput) -> Option<Path> {
    let FreeEnergy { init_lambda_state, init_lambda, delta_lambda, states, .. } =
        input.parameters.rare.free_energy.as_ref()?;
    let rate = if input.parameters.integrator.is_minimiser() { 0.0 } else { *delta_lambda };
    let limit = f64::INFINITY;
    Some(match (init_lambda_state, &states[..]) {
        (Some(state), [_, _, ..]) => {
            Path { corners: states.clone(), start: *state as f64 / (states.len() - 1) as f64, rate, limit }
        }
        (Some(_), _) => Path { corners: states.repeat(2), start: 0.0, rate, limit },
        // As in GROMACS, `init-lambda` is a place among the states only in a run that moves.
        (None, [_, ..]) if *delta_lambda != 0.0 => Path {
            corners: states.repeat(if states.len() == 1 { 2 } else { 1 }),
            start: *init_lambda,
            rate,
            limit,
        },
        (None, _) => Path {
            corners: vec![[0.0; COMPONENTS], [1.0; COMPONENTS]],
            start: *init_lambda,
            rate,
            limit: 1.0 + OVERSHOOT,
        },
    })
}

fn soft_core(options: &FreeEnergy, coulomb_constant: f64, cutoff: f64, refused: &mut Refusals) -> SoftCore {
    let sixth = |sigma: f64| sigma.powi(6) as f32;
    let common = SoftCore {
        form: if options.sc_power == 2 { form::BEUTLER_SQUARED } else { form::BEUTLER },
        coulomb: if options.sc_coul { options.sc_alpha as f32 } else { 0.0 },
        lennard_jones: options.sc_alpha as f32,
        default_sigma6: sixth(options.sc_sigma),
        least_sigma6: if options.sc_coul { sixth(options.sc_sigma) } else { 0.0 },
        inverse_constant: if coulomb_constant > 0.0 { coulomb_constant.recip() as f32 } else { 0.0 },
        widest_core: cutoff as f32,
    };
    let Some([lennard_jones, coulomb, sigma]) = options.gapsys else {
        refused.unless(options.sc_alpha >= 0.0, "sc-alpha", options.sc_alpha as f32);
        refused.unless(
            options.sc_alpha == 0.0 || options.sc_r_power == 6.0,
            "sc-r-power",
            options.sc_r_power,
        );
        refused.unless(
            options.sc_alpha == 0.0 || matches!(options.sc_power, 1 | 2),
            "sc-power",
            options.sc_power,
        );
        return common;
    };
    SoftCore {
        form: form::GAPSYS,
        coulomb: coulomb as f32,
        lennard_jones: lennard_jones as f32,
        default_sigma6: sixth(sigma),
        least_sigma6: 0.0,
        ..common
    }
}

fn refuse_other_perturbations(input: &RunInput, refused: &mut Refusals) {
    use InteractionKind::{BendingTorsion, Cmap, RestrictedAngle, RestrictedDihedral, Settle};
    let RunInput { topology, parameters, .. } = input;
    let perturbs_types = topology.perturbs(|state| state.type_index);
    let is_any_perturbed = topology.atoms().any(|atom| atom.perturbed);
    let has_dipole = super::system::dipole(&parameters.nonbonded, 1.0).is_some();
    let is_growing = parameters.rare.free_energy.as_ref().is_some_and(|options| options.delta_lambda != 0.0);
    let changes_mass = Vec::from_iter(topology.atoms().map(|atom| atom.mass != atom.state_b.mass));
    let mut settled =
        topology.all_lists().filter(|(_, list)| list.kind() == Settle).flat_map(|(first, list)| {
            list.iter().flat_map(move |(_, atoms)| atoms.iter().map(move |atom| (first + atom) as usize))
        });
    let mut pulled = parameters.rare.pull.iter().flat_map(|pull| &pull.groups).flat_map(|group| &group.atoms);
    let combinations = [
        (is_any_perturbed && parameters.rare.lj_pme.is_some(), "perturbed atoms with vdwtype = PME"),
        (
            is_any_perturbed && !topology.exclusion_group.is_empty(),
            "perturbed atoms with a group of atoms that all exclude each other",
        ),
        (perturbs_types && parameters.rare.walls.is_some(), "perturbed atom types with walls"),
        (
            has_dipole && topology.perturbs(|state| state.charge),
            "perturbed charges with ewald-geometry = 3dc or epsilon-surface",
        ),
        (settled.any(|atom| changes_mass[atom]), "perturbed masses in [ settles ]"),
        (
            is_growing && pulled.any(|&atom| changes_mass.get(atom as usize) == Some(&true)),
            "perturbed masses in a pull group with delta-lambda",
        ),
    ];
    refused.add(combinations.into_iter().filter(|(is_there, _)| *is_there).map(|(_, name)| name.into()));
    for kind in [RestrictedAngle, RestrictedDihedral, BendingTorsion, Cmap] {
        let mut entries = topology.lists().filter(|list| list.kind() == kind).flat_map(|list| list.iter());
        let is_perturbed = entries.any(|(set, _)| topology.force_field.types[set].is_perturbed());
        refused.add(is_perturbed.then(|| format!("a B state of {kind}")));
    }
}
