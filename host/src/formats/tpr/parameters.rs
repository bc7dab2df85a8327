//! The options of a run. A field is named as its option in an `.mdp` file.

use std::collections::BTreeMap;

use super::choices::{
    CommMode, ConstraintAlgorithm, CoulombType, CutoffScheme, DispersionCorrection, EwaldGeometry,
    Integrator, MeshRule, Modifier, Pbc, PressureCoupling, PressureCouplingType, RefcoordScaling,
    TemperatureCoupling, VdwType,
};
use super::cursor::Cursor;
use super::cursor::Field::{Byte, Double, Int, Real};
use super::features::{Feature, Switches};
use super::modules::Modules;
use super::rare::{DistanceRestraints, RareOptions};
use super::version;
use crate::formats::{Parsed, fault};

/// The options of an ordinary run, and the names of all others that are switched on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunParameters {
    /// What the run does.
    pub integrator: Integrator,
    /// The number of steps, or -1 for no limit.
    pub nsteps: i64,
    /// The number of the first step.
    pub init_step: i64,
    /// The time at step 0.
    pub tinit: f64,
    /// The time step.
    pub dt: f64,
    /// The seed of stochastic integrators, thermostats and barostats.
    pub ld_seed: i64,
    /// The directions in which the box repeats.
    pub pbc: Pbc,
    /// Whether a molecule is bonded to its own image.
    pub periodic_molecules: bool,
    /// Which motion of the centre of mass is removed.
    pub comm_mode: CommMode,
    /// Steps between such removals.
    pub nstcomm: i32,
    /// The first step length of a minimisation.
    pub emstep: f64,
    /// The greatest force at which a minimisation has converged.
    pub emtol: f64,
    /// Whether the start is taken as already constrained.
    pub continuation: bool,
    /// The solver for constraints.
    pub constraint_algorithm: ConstraintAlgorithm,
    /// The order of LINCS's expansion.
    pub lincs_order: i32,
    /// The number of LINCS's corrections for rotation.
    pub lincs_iter: i32,
    /// The rotation of a bond in one step that LINCS warns of.
    pub lincs_warnangle: f64,
    /// Cutoffs, pair lists and long-range sums.
    pub nonbonded: Nonbonded,
    /// Temperature coupling.
    pub thermostat: Thermostat,
    /// Pressure coupling.
    pub barostat: Barostat,
    /// What is written when.
    pub output: Output,
    /// The further features that are switched on, each once. A caller should refuse those it does not know.
    pub features: Vec<Feature>,
    /// The real numbers among the options of the modules that are switched on, by names such as `electric-field-x-E0`.
    #[doc(hidden)]
    pub module_options: BTreeMap<String, f64>,
    /// The options of methods that few runs use.
    #[doc(hidden)]
    pub rare: RareOptions,
}

/// Cutoffs, pair lists and long-range sums.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Nonbonded {
    /// Whether the cutoff applies to atoms or to charge groups.
    pub cutoff_scheme: CutoffScheme,
    /// Steps between pair lists.
    pub nstlist: i32,
    /// The allowed drift of an atom's energy, in kJ/mol/ps, or -1 if `rlist` was set by hand.
    pub verlet_buffer_tolerance: f64,
    /// The allowed error in the mean pressure, or -1 for no limit, as before GROMACS 2024.
    pub verlet_buffer_pressure_tolerance: f64,
    /// The cutoff of the pair list.
    pub rlist: f64,
    /// The treatment of electrostatics.
    pub coulombtype: CoulombType,
    /// How the Coulomb potential ends.
    pub coulomb_modifier: Modifier,
    /// Where a switched Coulomb potential starts to change.
    pub rcoulomb_switch: f64,
    /// The Coulomb cutoff.
    pub rcoulomb: f64,
    /// The treatment of van der Waals forces.
    pub vdwtype: VdwType,
    /// How the van der Waals potential ends.
    pub vdw_modifier: Modifier,
    /// Where a switched van der Waals potential starts to change.
    pub rvdw_switch: f64,
    /// The van der Waals cutoff.
    pub rvdw: f64,
    /// `DispCorr`.
    pub dispersion_correction: DispersionCorrection,
    /// The relative permittivity. 0 means infinity.
    pub epsilon_r: f64,
    /// The relative permittivity of the reaction field. 0 means infinity.
    pub epsilon_rf: f64,
    /// `fourier-nx`, `fourier-ny` and `fourier-nz`, which grompp fills in when a mesh is used.
    pub fourier_grid: [i32; 3],
    /// The order of the mesh's splines.
    pub pme_order: i32,
    /// erfc(beta rcoulomb), which fixes the splitting parameter beta.
    pub ewald_rtol: f64,
    /// Whether the Ewald sum has the correction for a slab.
    pub ewald_geometry: EwaldGeometry,
    /// The permittivity around the Ewald sum. 0 means infinity, with no dipole correction.
    pub epsilon_surface: f64,
}

/// Temperature coupling.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Thermostat {
    /// The method. The `sd` and `bd` integrators use `groups` with none.
    pub tcoupl: TemperatureCoupling,
    /// Steps between couplings.
    pub nsttcouple: i32,
    /// One for each of `tc-grps`, or a single one for the whole system.
    pub groups: Vec<TemperatureGroup>,
    /// The system's temperature if it has a constant one, which C-rescale needs. Before GROMACS 2023 it is
    /// the first group's `ref_t`, as mdrun takes it.
    pub ensemble_temperature: Option<f64>,
}

/// The coupling of one group of atoms.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TemperatureGroup {
    /// Its degrees of freedom, less its share of constraints and of removed centre-of-mass motion.
    pub degrees_of_freedom: f64,
    /// The temperature to hold.
    pub ref_t: f64,
    /// The time constant. A negative one means no coupling.
    pub tau_t: f64,
    /// How `ref_t` changes with time, if it does.
    pub annealing: Option<Annealing>,
}

/// The temperature to hold in a group, in straight lines between points.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Annealing {
    /// `annealing-time` and `annealing-temp` of each point. There is one at least.
    pub points: Vec<[f64; 2]>,
    /// Whether it starts again after the last point.
    pub is_periodic: bool,
}

/// Pressure coupling.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Barostat {
    /// The method.
    pub pcoupl: PressureCoupling,
    /// The ways in which the box may change.
    pub pcoupltype: PressureCouplingType,
    /// Steps between couplings.
    pub nstpcouple: i32,
    /// The time constant.
    pub tau_p: f64,
    /// The pressure to hold.
    pub ref_p: [[f64; 3]; 3],
    /// The compressibility.
    pub compressibility: [[f64; 3]; 3],
    /// How the reference positions of restraints follow the box.
    pub refcoord_scaling: RefcoordScaling,
    /// With `COM` scaling, the centres of the reference positions as fractions of the box: one for the system
    /// or, from GROMACS 2025, one for each of `comm-grps` and perhaps one for the atoms in none.
    pub restraint_centres: Vec<[f64; 3]>,
}

/// Steps between outputs. 0 means never.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// Between evaluations of the energies.
    pub nstcalcenergy: i32,
    /// Between entries in the log.
    pub nstlog: i32,
    /// Between positions in full precision.
    pub nstxout: i32,
    /// Between velocities.
    pub nstvout: i32,
    /// Between forces.
    pub nstfout: i32,
    /// Between entries in the energy file.
    pub nstenergy: i32,
    /// Between compressed positions.
    pub nstxout_compressed: i32,
    /// Compressed positions are rounded to 1 nm over this.
    pub compressed_x_precision: f64,
}

impl RunParameters {
    pub(super) fn read(input: &mut Cursor) -> Parsed<Self> {
        let mut switches = Switches::default();
        let mut rare = RareOptions::default();
        let pbc = Pbc::read(input)?;
        let periodic_molecules = input.flag()?;
        let integrator = Integrator::read(input)?;
        let [nsteps, init_step] = input.array(Cursor::long)?;
        input.skip(Int, 1)?; // simulation-part
        switches.read_time_stepping(input)?;
        input.skip_since(version::MASS_REPARTITIONING, Real, 1)?; // grompp has applied it
        let stated_temperature = input
            .since(version::ENSEMBLE_TEMPERATURE)
            .then(|| read_ensemble_temperature(input))
            .transpose()?;
        let nstcalcenergy = input.int()?;
        let cutoff_scheme = read_cutoff_scheme(input)?;
        let nstlist = input.skip(Int, 1)?.int()?; // after ns-type
        let nstcomm = input.skip(Int, 1)?.skip(Real, 1)?.int()?; // after an unused value and rtpi
        let comm_mode = CommMode::read(input)?;
        input.skip_before(version::FEWER_OPTIONS, Int, 1)?; // nstcheckpoint
        [rare.nstcgsteep, rare.nbfgscorr] = input.array(Cursor::int)?;
        let [nstlog, nstxout, nstvout, nstfout, nstenergy, nstxout_compressed] = input.array(Cursor::int)?;
        let [tinit, dt] = input.array(|input| input.number(Double))?;
        let output = Output {
            nstcalcenergy,
            nstlog,
            nstxout,
            nstvout,
            nstfout,
            nstenergy,
            nstxout_compressed,
            compressed_x_precision: input.real()?,
        };
        let nonbonded = Nonbonded::read(input, cutoff_scheme, nstlist, &mut rare)?;
        let continuation = input.flag()?;
        let tcoupl = TemperatureCoupling::read(input)?;
        rare.print_nose_hoover_chain_variables = input.flag()?;
        let nsttcouple = input.int()?;
        let barostat = Barostat::read(input, &mut rare)?;
        rare.shake_tol = input.real()?;
        switches.read_free_energy(input, &mut rare)?;
        rare.disre = DistanceRestraints::read(input)?;
        let [emstep, emtol] = input.array(Cursor::real)?;
        input.skip(Byte, 1)?.skip(Int, 1)?.skip(Real, 1)?; // shake-sor, and the relaxation of shells
        let constraint_algorithm = ConstraintAlgorithm::read(input)?;
        let lincs_order = input.int()?;
        let lincs_warnangle = input.real()?;
        let lincs_iter = input.int()?;
        input.skip(Real, 1)?; // bd-fric
        let ld_seed = if input.since(version::LONG_SEED) { input.long()? } else { input.int()?.into() };
        switches.read_driving_forces(input, &mut rare)?;
        let groups = switches.read_group_options(input, &mut rare)?;
        let mut features = switches.read_up_to_modules(input, &mut rare)?;
        let modules = Modules::read(input)?;
        features.extend(modules.features());

        let ensemble_temperature = stated_temperature.unwrap_or_else(|| {
            use Integrator::{Bd, Sd, Tpi, Tpic};
            let coupled = tcoupl != TemperatureCoupling::No || matches!(integrator, Sd | Bd | Tpi | Tpic);
            let varies =
                features.contains(&Feature::Annealing) || features.contains(&Feature::SimulatedTempering);
            groups.first().filter(|_| coupled && !varies).map(|group| group.ref_t)
        });
        Ok(Self {
            integrator,
            nsteps,
            init_step,
            tinit,
            dt,
            ld_seed,
            pbc,
            periodic_molecules,
            comm_mode,
            nstcomm,
            emstep,
            emtol,
            continuation,
            constraint_algorithm,
            lincs_order,
            lincs_iter,
            lincs_warnangle,
            nonbonded,
            thermostat: Thermostat { tcoupl, nsttcouple, groups, ensemble_temperature },
            barostat,
            output,
            features,
            module_options: modules.active_options(),
            rare,
        })
    }
}

fn read_cutoff_scheme(input: &mut Cursor) -> Parsed<CutoffScheme> {
    Ok(match CutoffScheme::read(input)? {
        scheme if input.since(version::VERLET_FIRST) => scheme,
        CutoffScheme::Verlet => CutoffScheme::Group,
        CutoffScheme::Group => CutoffScheme::Verlet,
    })
}

/// Skips what stands between `epsilon-rf` and the mesh.
fn skip_to_the_mesh<'a, 'b>(input: &'a mut Cursor<'b>) -> Parsed<&'a mut Cursor<'b>> {
    input.skip(Real, 1)?; // table-extension
    if !input.since(version::NO_IMPLICIT_SOLVENT) {
        if input.skip(Int, 2)?.skip(Real, 2)?.int()? != 0 {
            fault!("it has implicit solvent, which GROMACS 2019 removed: run grompp again");
        }
        input.skip(Real, 6)?.skip(Int, 1)?;
    }
    input.skip(Real, 1) // fourierspacing
}

fn read_ensemble_temperature(input: &mut Cursor) -> Parsed<Option<f64>> {
    const CONSTANT: i32 = 1;
    let setting = input.int()?;
    let temperature = input.real()?;
    Ok((setting == CONSTANT).then_some(temperature))
}

impl Nonbonded {
    fn read(
        input: &mut Cursor,
        cutoff_scheme: CutoffScheme,
        nstlist: i32,
        rare: &mut RareOptions,
    ) -> Parsed<Self> {
        let ewald_rtol_lj;
        let has_pressure_tolerance = input.since(version::PRESSURE_TOLERANCE);
        let nonbonded = Self {
            cutoff_scheme,
            nstlist,
            verlet_buffer_tolerance: input.real()?,
            verlet_buffer_pressure_tolerance: if has_pressure_tolerance { input.real()? } else { -1.0 },
            rlist: input.real()?,
            coulombtype: CoulombType::read(
                input.skip_before(version::NO_TWIN_RANGE, Real, 1)?.skip(Int, 1)?,
            )?, // after rlistlong, nstcalclr
            coulomb_modifier: Modifier::read(input)?,
            rcoulomb_switch: input.real()?,
            rcoulomb: input.real()?,
            vdwtype: VdwType::read(input)?,
            vdw_modifier: Modifier::read(input)?,
            rvdw_switch: input.real()?,
            rvdw: input.real()?,
            dispersion_correction: DispersionCorrection::read(input)?,
            epsilon_r: input.real()?,
            epsilon_rf: input.real()?,
            fourier_grid: skip_to_the_mesh(input)?.array(Cursor::int)?,
            pme_order: input.int()?,
            ewald_rtol: input.real()?,
            ewald_geometry: {
                ewald_rtol_lj = input.since(version::LJ_PME).then(|| input.real()).transpose()?;
                EwaldGeometry::read(input)?
            },
            epsilon_surface: input.real()?,
        };
        input.skip_before(version::FEWER_OPTIONS, Byte, 1)?; // optimize-fft
        let rule = input.since(version::LJ_PME).then(|| MeshRule::read(input)).transpose()?;
        rare.lj_pme = ewald_rtol_lj.zip(rule).filter(|_| nonbonded.vdwtype == VdwType::Pme);
        Ok(nonbonded)
    }
}

impl Barostat {
    fn read(input: &mut Cursor, rare: &mut RareOptions) -> Parsed<Self> {
        let mut barostat = Self {
            pcoupl: PressureCoupling::read(input)?,
            pcoupltype: PressureCouplingType::read(input)?,
            nstpcouple: input.int()?,
            tau_p: input.real()?,
            ref_p: input.matrix()?,
            compressibility: input.matrix()?,
            refcoord_scaling: RefcoordScaling::read(input)?,
            restraint_centres: Vec::new(),
        };
        let several = input.since(version::SEVERAL_RESTRAINT_CENTRES);
        let centres = if several { input.count("centres of restraints")? } else { 1 };
        let stored = input.vectors(centres)?;
        rare.restraint_centres_b = input.vectors(centres)?;
        if barostat.refcoord_scaling == RefcoordScaling::Com {
            barostat.restraint_centres = stored;
        }
        Ok(barostat)
    }
}
