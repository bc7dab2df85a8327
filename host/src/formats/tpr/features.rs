//! The parts of the run parameters that are switched on and off. Of those that mote lacks, no more is kept.
//!
//! The file gives them no length, so each is walked through. A run of fixed fields is skipped by type, whatever
//! its order.

use std::fmt;

use super::cursor::Cursor;
use super::cursor::Field::{Byte, Double, Int, Long, Real};
use super::free_energy::FreeEnergy;
use super::parameters::{Annealing, TemperatureGroup};
use super::pull::Pull;
use super::rare::{RareOptions, Walls};
use super::version;
use crate::formats::{Parsed, fault};

/// Something beyond an ordinary run. It displays as the `.mdp` option that switches it on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// Multiple time steps.
    MultipleTimeSteps,
    /// Interactions depend on lambda.
    FreeEnergy,
    /// The temperature depends on lambda.
    SimulatedTempering,
    /// Monte Carlo moves in lambda.
    ExpandedEnsemble,
    /// The box deforms at a set rate.
    Deformation,
    /// An acceleration that varies across the box.
    CosineAcceleration,
    /// Pulling on centres of mass.
    Pull,
    /// The accelerated weight histogram method.
    Awh,
    /// Enforced rotation.
    Rotation,
    /// Interactive molecular dynamics.
    Interactive,
    /// Some atoms are held still along some axis.
    Freezing,
    /// Some atoms have a constant acceleration.
    Acceleration,
    /// Some pairs of energy groups have no nonbonded forces.
    EnergyGroupExclusions,
    /// Some pairs of energy groups have tabulated nonbonded forces.
    EnergyGroupTables,
    /// The reference temperature changes with time.
    Annealing,
    /// Walls at one or both ends of z.
    Walls,
    /// Ions are swapped between compartments.
    IonSwapping,
    /// The QM/MM interface of GROMACS 2020 and earlier. MiMiC is an integrator.
    Qmmm,
    /// An applied electric field.
    ElectricField,
    /// Forces from a density map.
    DensityGuided,
    /// QM/MM with CP2K. grompp has changed the region's charges, bonds and exclusions.
    Cp2k,
    /// The Colvars library.
    Colvars,
    /// A neural-network potential. grompp has changed the region's bonds and exclusions.
    NeuralNetwork,
    /// The fast multipole method.
    FastMultipole,
    /// An active module that this reader does not know, by its name.
    OtherModule(String),
}

impl fmt::Display for Feature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::MultipleTimeSteps => "mts",
            Self::FreeEnergy => "free-energy",
            Self::SimulatedTempering => "simulated-tempering",
            Self::ExpandedEnsemble => "free-energy = expanded",
            Self::Deformation => "deform",
            Self::CosineAcceleration => "cos-acceleration",
            Self::Pull => "pull",
            Self::Awh => "awh",
            Self::Rotation => "rotation",
            Self::Interactive => "IMD-group",
            Self::Freezing => "freezegrps",
            Self::Acceleration => "acc-grps",
            Self::EnergyGroupExclusions => "energygrp-excl",
            Self::EnergyGroupTables => "energygrp-table",
            Self::Annealing => "annealing",
            Self::Walls => "nwall",
            Self::IonSwapping => "swapcoords",
            Self::Qmmm => "QMMM",
            Self::ElectricField => "electric-field",
            Self::DensityGuided => "density-guided-simulation-active",
            Self::Cp2k => "qmmm-cp2k-active",
            Self::Colvars => "colvars-active",
            Self::NeuralNetwork => "nnpot-active",
            Self::FastMultipole => "fmm-backend",
            Self::OtherModule(name) => return formatter.pad(&format!("{}-active", name.escape_debug())),
        })
    }
}

/// The features found so far.
#[derive(Default)]
pub struct Switches(Vec<Feature>);

impl Switches {
    fn note(&mut self, feature: Feature, on: bool) -> bool {
        if on {
            self.0.push(feature);
        }
        on
    }

    pub fn read_time_stepping(&mut self, input: &mut Cursor) -> Parsed<()> {
        if input.since(version::MULTIPLE_TIME_STEPS) && self.note(Feature::MultipleTimeSteps, input.flag()?) {
            let levels = input.count("time-step levels")?;
            input.skip(Int, 2 * levels)?;
        }
        Ok(())
    }

    pub fn read_free_energy(&mut self, input: &mut Cursor, rare: &mut RareOptions) -> Parsed<()> {
        let is_perturbed = self.note(Feature::FreeEnergy, input.int()? != 0);
        let options = FreeEnergy::read(input, is_perturbed)?;
        let states = options.states.len();
        rare.free_energy = is_perturbed.then_some(options);
        if self.note(Feature::SimulatedTempering, input.flag()?) {
            input.skip(Int, 1)?.skip(Real, 2 + states)?;
        }
        if self.note(Feature::ExpandedEnsemble, input.flag()?) {
            input.skip(Real, 6 + states)?.skip(Int, 14)?.skip(Byte, 2)?;
            if input.since(version::LAMBDA_COUNTS) {
                input.skip(Real, 2 * states)?;
            } else if states > 0 {
                input.skip(Byte, 1)?;
            }
        }
        Ok(())
    }

    pub fn read_driving_forces(&mut self, input: &mut Cursor, rare: &mut RareOptions) -> Parsed<()> {
        self.note(Feature::Deformation, input.matrix()? != [[0.0; 3]; 3]);
        self.note(Feature::CosineAcceleration, input.real()? != 0.0);
        input.skip(Int, 4)?.skip(Real, 4)?; // userint and userreal, which a release ignores
        if !input.since(version::NO_ADRESS) && input.flag()? {
            fault!("it uses AdResS, which GROMACS 2016 removed");
        }
        // The oldest files have the kind of pulling here, in a field of the same size.
        if self.note(Feature::Pull, input.unsigned(Byte)? != 0) {
            refuse_in_an_old_file(input, Feature::Pull)?;
            rare.pull = Some(Pull::read(input)?);
        }
        if input.since(version::AWH) && self.note(Feature::Awh, input.flag()?) {
            skip_awh(input)?;
        }
        if self.note(Feature::Rotation, input.flag()?) {
            skip_rotation(input)?;
        }
        if input.since(version::INTERACTIVE) && self.note(Feature::Interactive, input.flag()?) {
            skip_atoms(input)?;
        }
        Ok(())
    }

    /// The temperature groups' values stand among the options that are set by group.
    pub fn read_group_options(
        &mut self,
        input: &mut Cursor,
        rare: &mut RareOptions,
    ) -> Parsed<Vec<TemperatureGroup>> {
        const EXCLUDED: i32 = 1;
        const TABULATED: i32 = 2;
        const PERIODIC: i32 = 2;
        let coupled = input.count("temperature groups")?;
        rare.nh_chain_length = input.int()?;
        let has_acceleration = !version::WITHOUT_ACCELERATION.contains(&input.encoding.version);
        let accelerated = if has_acceleration { input.count("acceleration groups")? } else { 0 };
        let frozen = input.count("freeze groups")?;
        let energy_groups = input.count("energy groups")?;
        let table = input.list(3 * coupled, Cursor::real)?;
        let group = |index| TemperatureGroup {
            degrees_of_freedom: table[index],
            ref_t: table[coupled + index],
            tau_t: table[2 * coupled + index],
            annealing: None,
        };

        let freezedim = input.list(frozen, |input| Ok(input.array(Cursor::int)?.map(|flag| flag != 0)))?;
        if self.note(Feature::Freezing, freezedim.as_flattened().contains(&true)) {
            rare.freezedim = freezedim;
        }
        let accelerate = input.vectors(accelerated)?;
        if self.note(Feature::Acceleration, accelerate.iter().any(|&vector| vector != [0.0; 3])) {
            rare.accelerate = accelerate;
        }
        let pair_flags = any_set(input, energy_groups.saturating_pow(2))?;
        self.note(Feature::EnergyGroupExclusions, pair_flags & EXCLUDED != 0);
        self.note(Feature::EnergyGroupTables, pair_flags & TABULATED != 0);
        let modes = input.list(coupled, Cursor::int)?;
        self.note(Feature::Annealing, modes.iter().any(|&mode| mode != 0));
        let counts = input.list(coupled, |input| input.count("annealing points"))?;
        let mut groups: Vec<TemperatureGroup> = (0..coupled).map(group).collect();
        for ((group, mode), count) in groups.iter_mut().zip(modes).zip(counts) {
            let times = input.list(count, Cursor::real)?;
            let temperatures = input.list(count, Cursor::real)?;
            let points = times.into_iter().zip(temperatures).map(Into::into).collect();
            group.annealing =
                (mode != 0 && count > 0).then_some(Annealing { points, is_periodic: mode == PERIODIC });
        }
        Ok(groups)
    }

    pub fn read_up_to_modules(mut self, input: &mut Cursor, rare: &mut RareOptions) -> Parsed<Vec<Feature>> {
        rare.walls = Walls::read(input)?;
        self.note(Feature::Walls, rare.walls.is_some());
        if !input.since(version::MODULE_OPTIONS) {
            (0..3).try_for_each(|_| skip_old_field(input))?;
        }
        if input.since(version::ION_SWAPPING) && self.note(Feature::IonSwapping, input.int()? != 0) {
            refuse_in_an_old_file(input, Feature::IonSwapping)?;
            skip_swapping(input)?;
        }
        let qmmm = self.note(Feature::Qmmm, input.flag()?);
        let regions = input.skip(Int, 1)?.skip(Real, 1)?.count("QM groups")?;
        if qmmm {
            input.skip(Int, 9 * regions)?.skip(Byte, regions)?.skip(Real, 2 * regions)?;
        }
        Ok(self.0)
    }
}

/// The settings of some features had other layouts before GROMACS 2019.
fn refuse_in_an_old_file(input: &Cursor, feature: Feature) -> Parsed<()> {
    if !input.since(*version::SUPPORTED.start()) {
        fault!(
            "it is from before GROMACS 2019 and has `{feature}`: rewrite it with `gmx convert-tpr -extend 0` from a later one"
        );
    }
    Ok(())
}

/// One axis of an electric field, which must be zero.
fn skip_old_field(input: &mut Cursor) -> Parsed<()> {
    let in_space = input.count("terms of an electric field")?;
    let in_time = input.count("terms of an electric field")?;
    if input.list(in_space, Cursor::real)?.iter().any(|&amplitude| amplitude != 0.0) {
        refuse_in_an_old_file(input, Feature::ElectricField)?;
    }
    input.skip(Real, in_space + 2 * in_time).map(drop)
}

/// The bits that are set in any of the next `count` integers.
fn any_set(input: &mut Cursor, count: usize) -> Parsed<i32> {
    (0..count).try_fold(0, |bits, _| Ok(bits | input.int()?))
}

/// Skips a list of atoms, and returns its length.
fn skip_atoms(input: &mut Cursor) -> Parsed<usize> {
    let atoms = input.count("atoms in a group")?;
    input.skip(Int, atoms)?;
    Ok(atoms)
}

fn skip_awh(input: &mut Cursor) -> Parsed<()> {
    let biases = input.count("AWH biases")?;
    input.skip(Int, 4)?.skip(Long, 1)?.skip(Byte, 1)?;
    for _ in 0..biases {
        input.skip(Int, 3)?.skip(Double, 3)?.skip_since(version::AWH_GROWTH_FACTOR, Double, 1)?;
        input.skip_since(version::AWH_METRIC_SCALING, Byte, 1)?;
        input.skip_since(version::AWH_METRIC_SCALING, Double, 1)?;
        let dimensions = input.count("AWH dimensions")?;
        input.skip(Int, 1)?.skip(Byte, 1)?.skip_since(version::AWH_HISTOGRAM_TOLERANCE, Double, 1)?;
        input.skip(Int, 2 * dimensions)?.skip(Double, 7 * dimensions)?;
    }
    Ok(())
}

fn skip_rotation(input: &mut Cursor) -> Parsed<()> {
    let groups = input.count("rotation groups")?;
    input.skip(Int, 2)?;
    for _ in 0..groups {
        let atoms = skip_atoms(input.skip(Int, 2)?)?;
        input.skip(Real, 3 * atoms + 12)?.skip(Int, 2)?;
    }
    Ok(())
}

fn skip_swapping(input: &mut Cursor) -> Parsed<()> {
    for _ in 0..input.count("swap groups")? {
        input.string()?;
        skip_atoms(input)?;
        input.skip(Int, 2)?;
    }
    input.skip(Byte, 2)?.skip(Int, 2)?.skip(Real, 9)?;
    Ok(())
}
