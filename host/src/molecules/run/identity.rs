//! What makes two molecular runs the same: everything that their inputs say, but for the number of steps.

use std::fmt::Debug;

use bytemuck::cast_slice;

use crate::formats::tpr::{
    Barostat, ConstraintAlgorithm, Integrator, Nonbonded, Output, RareOptions, RunInput, RunParameters,
    Thermostat,
};
use crate::molecules::system::topology::{
    Grouping, Groups, InteractionKind, InteractionList, PairTable, Topology,
};
use crate::run::Identity;

/// The name, the value and the default of each of a struct's fields, without those after the semicolon. A new field
/// does not compile until it is on one side. All three are part of the checkpoint's format.
macro_rules! options {
    ($value:expr, $kind:ident { $($field:ident = $default:expr),+; $($left_out:ident)* }) => {{
        let $kind { $($field,)+ $($left_out: _,)* } = $value;
        vec![$((stringify!($field), format!("{:?}", $field), $default)),+]
    }};
}

const ZERO_MATRIX: &str = "[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]";

pub fn identity(input: &RunInput, deterministic: bool) -> Identity {
    let RunParameters { nonbonded, thermostat, barostat, output, module_options, .. } = &input.parameters;
    let couplings = thermostat.groups.iter().map(|group| (group.ref_t, group.tau_t));
    let (ref_t, tau_t): (Vec<f64>, Vec<f64>) = couplings.unzip();
    let annealing: Vec<_> = thermostat
        .groups
        .iter()
        .enumerate()
        .filter_map(|(index, group)| {
            let schedule = group.annealing.as_ref()?;
            Some((index, schedule.is_periodic, &schedule.points))
        })
        .collect();
    let options = [
        rare_options(input),
        vec![("annealing", format!("{annealing:?}"), "[]")],
        options!(&input.parameters, RunParameters {
            integrator = "Md", init_step = "0", tinit = "0.0", dt = "0.001", ld_seed = "0", pbc = "Xyz",
            periodic_molecules = "false", comm_mode = "Linear", nstcomm = "100", emstep = "0.01", emtol = "10.0",
            continuation = "false", constraint_algorithm = "Lincs", lincs_order = "4", lincs_iter = "1",
            lincs_warnangle = "30.0", features = "[]";
            nsteps nonbonded thermostat barostat output module_options rare
        }),
        options!(nonbonded, Nonbonded {
            cutoff_scheme = "Verlet", nstlist = "10", verlet_buffer_tolerance = "0.005",
            verlet_buffer_pressure_tolerance = "-1.0", rlist = "1.0", coulombtype = "CutOff",
            coulomb_modifier = "PotentialShift", rcoulomb_switch = "0.0", rcoulomb = "1.0", vdwtype = "CutOff",
            vdw_modifier = "PotentialShift", rvdw_switch = "0.0", rvdw = "1.0", dispersion_correction = "No",
            epsilon_r = "1.0", epsilon_rf = "0.0", fourier_grid = "[0, 0, 0]", pme_order = "4", ewald_rtol = "1e-5",
            ewald_geometry = "Bulk", epsilon_surface = "0.0";
        }),
        options!(thermostat, Thermostat { tcoupl = "No", nsttcouple = "-1", ensemble_temperature = "None"; groups }),
        vec![("ref_t", format!("{ref_t:?}"), "[0.0]"), ("tau_t", format!("{tau_t:?}"), "[0.0]")],
        options!(barostat, Barostat {
            pcoupl = "No", pcoupltype = "Isotropic", nstpcouple = "-1", tau_p = "5.0", ref_p = ZERO_MATRIX,
            compressibility = ZERO_MATRIX, refcoord_scaling = "No", restraint_centres = "[]";
        }),
        options!(output, Output {
            nstcalcenergy = "100", nstxout = "0", nstvout = "0", nstfout = "0", nstenergy = "1000",
            nstxout_compressed = "0", compressed_x_precision = "1000.0";
            nstlog
        }),
    ];
    let mut system = topology_values(&input.topology, input.positions.len());
    system.extend(thermostat.groups.iter().map(|group| group.degrees_of_freedom));
    let RareOptions { freezedim, accelerate, pull, bonded_tables, .. } = &input.parameters.rare;
    let Groups { freeze, acceleration, .. } = &input.topology.groups;
    for (grouping, _) in [(freeze, freezedim.len()), (acceleration, accelerate.len())]
        .into_iter()
        .filter(|(_, groups)| *groups > 0)
    {
        add_groups(&mut system, grouping, input.positions.len());
    }
    for table in bonded_tables.values() {
        system.extend([table.spacing].iter().chain(table.points.as_flattened()));
    }
    // A group's atoms are too many for a message, so these count with the system.
    system.extend(pull.iter().flat_map(|pull| format!("{pull:?}").into_bytes()).map(f64::from));
    if input.parameters.rare.free_energy.is_some() {
        let atoms = input.topology.molecule_types.iter().flat_map(|molecule| &molecule.atoms);
        system.extend(
            atoms.flat_map(|atom| [atom.state_b.mass, atom.state_b.charge, atom.state_b.type_index.into()]),
        );
        let references = input.topology.blocks.iter().flat_map(|block| &block.restraint_positions_b);
        system.extend(references.chain(&input.parameters.rare.restraint_centres_b).flatten());
    }
    let velocities = input.velocities.as_deref().unwrap_or_default();
    let state = [&input.box_vectors, &input.box_velocity, &input.positions[..], velocities].map(cast_slice);
    let identity = Identity::new("md", &[&state[..], &[cast_slice(&system)]].concat());
    let mut identity = identity.with("--deterministic", deterministic.then(String::new));
    for (name, value, default) in options.into_iter().flatten() {
        identity = identity.with_default(&name.replace('_', "-"), value, default);
    }
    for (name, value) in module_options {
        identity = identity.with_default(name, format!("{value:?}"), "0.0");
    }
    identity
}

/// A checksum of what the potential energy depends on, but for the box and lambda.
pub fn potential_checksum(input: &RunInput) -> u32 {
    let Nonbonded { coulombtype, rcoulomb, vdwtype, vdw_modifier, rvdw, epsilon_r, .. } =
        &input.parameters.nonbonded;
    let options =
        (coulombtype, rcoulomb, vdwtype, vdw_modifier, rvdw, epsilon_r, &input.parameters.rare.pull);
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(format!("{options:?}{:?}", input.parameters.module_options).as_bytes());
    hasher.update(cast_slice(&topology_values(&input.topology, input.positions.len())));
    hasher.finalize()
}

/// The options of the rare methods that the run uses. Each has an empty default.
fn rare_options(
    RunInput { parameters, topology, .. }: &RunInput,
) -> Vec<(&'static str, String, &'static str)> {
    let RareOptions {
        nstcgsteep,
        nbfgscorr,
        shake_tol,
        nh_chain_length,
        print_nose_hoover_chain_variables: _,
        lj_pme,
        freezedim,
        accelerate,
        walls,
        disre,
        pull: _,
        free_energy,
        restraint_centres_b: _,
        bonded_tables: _,
    } = &parameters.rare;
    let is_shaken = parameters.constraint_algorithm == ConstraintAlgorithm::Shake
        && (topology.has(InteractionKind::Constraint)
            || topology.has(InteractionKind::UnconnectedConstraint));
    let options: [(_, bool, &dyn Debug); _] = [
        ("nstcgsteep", parameters.integrator == Integrator::Cg, nstcgsteep),
        ("nbfgscorr", parameters.integrator == Integrator::LBfgs, nbfgscorr),
        ("shake_tol", is_shaken, shake_tol),
        ("nh_chain_length", parameters.integrator == Integrator::MdVv, nh_chain_length),
        ("lj_pme", lj_pme.is_some(), lj_pme),
        ("freezedim", !freezedim.is_empty(), freezedim),
        ("accelerate", !accelerate.is_empty(), accelerate),
        ("free_energy", free_energy.is_some(), free_energy),
        ("walls", walls.is_some(), walls),
        ("disre", topology.has(InteractionKind::DistanceRestraint), disre),
    ];
    options
        .into_iter()
        .filter(|(_, is_used, _)| *is_used)
        .map(|(name, _, value)| (name, format!("{value:?}"), ""))
        .collect()
}

/// Every number of the topology. Names do not change a run.
fn topology_values(topology: &Topology, atoms: usize) -> Vec<f64> {
    let field = &topology.force_field;
    let mut values = Vec::new();
    values.extend([field.repulsion_power, field.fudge_qq]);
    match &field.pair_table {
        PairTable::LennardJones { c6, c12 } => values.extend(c6.iter().chain(c12)),
        PairTable::Buckingham { a, b, c } => values.extend(a.iter().chain(b).chain(c)),
    }
    values.extend(field.types.iter().flat_map(|set| &set.values));
    values.extend(field.cmap.grids.iter().flatten().flatten());
    for molecule in &topology.molecule_types {
        values
            .extend(molecule.atoms.iter().flat_map(|atom| [atom.mass, atom.charge, atom.type_index.into()]));
        values.extend(molecule.exclusions.iter().flatten().map(|&atom| f64::from(atom)));
        add_interactions(&mut values, &molecule.interactions);
    }
    for block in &topology.blocks {
        values.extend([block.molecule_type as f64, block.count as f64]);
        values.extend(block.restraint_positions.iter().flatten());
    }
    add_interactions(&mut values, &topology.intermolecular_interactions);
    values.extend(topology.exclusion_group.iter().map(|&atom| f64::from(atom)));
    let Groups { temperature, energy, centre_of_mass, compressed_output, .. } = &topology.groups;
    for grouping in [temperature, energy, centre_of_mass, compressed_output] {
        add_groups(&mut values, grouping, atoms);
    }
    values
}

/// The atoms at which the group changes.
fn add_groups(values: &mut Vec<f64>, grouping: &Grouping, atoms: usize) {
    let group = |atom| grouping.group_of(atom).map_or(-1.0, |group| group as f64);
    let starts = (0..atoms).filter(|&atom| atom == 0 || group(atom) != group(atom - 1));
    values.extend(starts.flat_map(|atom| [atom as f64, group(atom)]));
}

fn add_interactions(values: &mut Vec<f64>, lists: &[InteractionList]) {
    for list in lists {
        values.extend(list.kind().to_string().bytes().map(f64::from));
        for (set, atoms) in list.iter() {
            values.push(set as f64);
            values.extend(atoms.iter().map(|&atom| f64::from(atom)));
        }
    }
}
