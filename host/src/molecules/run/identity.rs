//! What makes two molecular runs the same: everything that their inputs say, but for the number of steps.

use bytemuck::cast_slice;

use crate::formats::tpr::{
    Barostat, Groups, InteractionList, Nonbonded, Output, PairTable, RunInput, RunParameters, Thermostat,
    Topology,
};
use crate::run::Identity;

/// The names and the values of a struct's fields, without those after the semicolon. A new field does not compile
/// until it is on one side. Names and values are part of the checkpoint's format.
macro_rules! options {
    ($value:expr, $kind:ident { $($field:ident)+; $($left_out:ident)* }) => {{
        let $kind { $($field,)+ $($left_out: _,)* } = $value;
        vec![$((stringify!($field), format!("{:?}", $field))),+]
    }};
}

pub fn identity(input: &RunInput, deterministic: bool) -> Identity {
    let RunParameters { nonbonded, thermostat, barostat, output, .. } = &input.parameters;
    let couplings = thermostat.groups.iter().map(|group| (group.ref_t, group.tau_t));
    let (ref_t, tau_t): (Vec<f64>, Vec<f64>) = couplings.unzip();
    let options = [
        options!(&input.parameters, RunParameters {
            integrator init_step tinit dt ld_seed pbc periodic_molecules comm_mode nstcomm emstep emtol continuation
            constraint_algorithm lincs_order lincs_iter lincs_warnangle features;
            nsteps nonbonded thermostat barostat output
        }),
        options!(nonbonded, Nonbonded {
            cutoff_scheme nstlist verlet_buffer_tolerance verlet_buffer_pressure_tolerance rlist coulombtype
            coulomb_modifier rcoulomb_switch rcoulomb vdwtype vdw_modifier rvdw_switch rvdw dispersion_correction
            epsilon_r epsilon_rf fourier_grid pme_order ewald_rtol ewald_geometry epsilon_surface;
        }),
        options!(thermostat, Thermostat { tcoupl nsttcouple ensemble_temperature; groups }),
        vec![("ref_t", format!("{ref_t:?}")), ("tau_t", format!("{tau_t:?}"))],
        options!(barostat, Barostat {
            pcoupl pcoupltype nstpcouple tau_p ref_p compressibility refcoord_scaling restraint_centres;
        }),
        options!(output, Output {
            nstcalcenergy nstxout nstvout nstfout nstenergy nstxout_compressed compressed_x_precision; nstlog
        }),
    ];
    let mut system = topology_values(&input.topology, input.positions.len());
    system.extend(thermostat.groups.iter().map(|group| group.degrees_of_freedom));
    let velocities = input.velocities.as_deref().unwrap_or_default();
    let state = [&input.box_vectors, &input.box_velocity, &input.positions[..], velocities].map(cast_slice);
    let identity = Identity::new("md", &[&state[..], &[cast_slice(&system)]].concat());
    let identity = identity.with("--deterministic", deterministic.then(String::new));
    options
        .into_iter()
        .flatten()
        .fold(identity, |identity, (name, value)| identity.with(&name.replace('_', "-"), Some(value)))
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
    let Groups { temperature, energy, centre_of_mass, compressed_output } = &topology.groups;
    for grouping in [temperature, energy, centre_of_mass, compressed_output] {
        // The atoms at which the group changes.
        let group = |atom| grouping.group_of(atom).map_or(-1.0, |group| group as f64);
        let starts = (0..atoms).filter(|&atom| atom == 0 || group(atom) != group(atom - 1));
        values.extend(starts.flat_map(|atom| [atom as f64, group(atom)]));
    }
    values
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
