//! The kinds of interaction that mote computes: their energies' names, their forms, and their rows of parameters.

use kernels_gpu::molecules::listed::Form;

use crate::error::require;
use crate::molecules::forces::term::EnergyKind;
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::curve_table::table_of;
use crate::molecules::system::topology::InteractionKind::{self, *};
use crate::molecules::system::topology::{Cmap, InteractionType};
use crate::{Error, Result};

/// A wave takes as many steps to compute as it has minima.
const MAX_MULTIPLICITY: f64 = 1000.0;

/// In the order of GROMACS's energies.
pub const SUPPORTED: [(InteractionKind, Form, &[&str]); 32] = [
    (Bond, Form::BOND, &["Bond"]),
    (G96Bond, Form::QUARTIC_BOND, &["G96Bond"]),
    (MorseBond, Form::MORSE_BOND, &["Morse"]),
    (HarmonicPotential, Form::BOND, &["Harmonic Pot."]),
    (TabulatedBond, Form::TABULATED_BOND, &["Tab. Bonds"]),
    (TabulatedPotential, Form::TABULATED_BOND, &["Tab. Bonds NC"]),
    (RestraintPotential, Form::FLAT_BOND, &["Restraint Pot."]),
    (Angle, Form::ANGLE, &["Angle"]),
    (G96Angle, Form::COSINE_ANGLE, &["G96Angle"]),
    (RestrictedAngle, Form::RESTRICTED_ANGLE, &["Restr. Angles"]),
    (LinearAngle, Form::LINEAR_ANGLE, &["Lin. Angle"]),
    (CrossBondBond, Form::BOND_BOND, &["Bond-Cross"]),
    (CrossBondAngle, Form::BOND_ANGLE, &["BA-Cross"]),
    (UreyBradley, Form::UREY_BRADLEY, &["U-B"]),
    (TabulatedAngle, Form::TABULATED_ANGLE, &["Tab. Angles"]),
    (ProperDihedral, Form::PERIODIC, &["Proper Dih."]),
    (RyckaertBellemans, Form::RYCKAERT_BELLEMANS, &["Ryckaert-Bell."]),
    (RestrictedDihedral, Form::RESTRICTED_DIHEDRAL, &["Restr. Dih."]),
    (BendingTorsion, Form::BENDING_TORSION, &["CBT Dih."]),
    (FourierDihedral, Form::RYCKAERT_BELLEMANS, &["Fourier Dih."]),
    (HarmonicImproper, Form::HARMONIC_DIHEDRAL, &["Improper Dih."]),
    (PeriodicImproper, Form::PERIODIC, &["Per. Imp. Dih."]),
    (TabulatedDihedral, Form::TABULATED_DIHEDRAL, &["Tab. Dih."]),
    (InteractionKind::Cmap, Form::CMAP, &["CMAP Dih."]),
    (Pair, Form::PAIR, &["LJ-14", "Coulomb-14"]),
    (ChargedPair, Form::PAIR, &["LJ-14", "Coulomb-14"]),
    (NonbondedPair, Form::PAIR, &["LJ (SR)", "Coulomb (SR)"]),
    (PositionRestraint, Form::RESTRAINT, &["Position Rest."]),
    (FlatBottomedRestraint, Form::FLAT_RESTRAINT, &["Flat-b. P-R."]),
    (AngleRestraint, Form::ANGLE_RESTRAINT, &["Angle Rest."]),
    (AngleRestraintZ, Form::AXIS_RESTRAINT, &["Angle Rest. Z"]),
    (DihedralRestraint, Form::HARMONIC_DIHEDRAL, &["Dih. Rest."]),
];

/// Where an energy stands among those of [`SUPPORTED`]. Any other comes after them.
pub fn place_of(name: &str) -> usize {
    SUPPORTED.iter().flat_map(|(.., names)| *names).take_while(|&&other| other != name).count()
}

/// The kind of one of their energies.
pub fn energy_kind(name: &str) -> EnergyKind {
    match name {
        "Position Rest." | "Flat-b. P-R." => EnergyKind::PositionRestraint,
        "Angle Rest." | "Angle Rest. Z" | "Dih. Rest." => EnergyKind::Restraint,
        "LJ (SR)" => EnergyKind::VanDerWaals,
        "Coulomb (SR)" => EnergyKind::Electrostatic,
        _ => EnergyKind::Bonded,
    }
}

/// The size of a wave's multiplicity, and the factor on its phase.
pub fn multiplicity_of(parameters: &InteractionType) -> Result<(u32, f64)> {
    let multiplicity = parameters.values[4];
    require!(
        multiplicity.abs() <= MAX_MULTIPLICITY,
        "a dihedral or a restrained angle has a multiplicity of {multiplicity}, and the limit is {MAX_MULTIPLICITY}"
    );
    // The cosine is even, so a dihedral's negative multiplicity is a negative phase.
    let is_dihedral = matches!(parameters.kind, ProperDihedral | PeriodicImproper);
    Ok((multiplicity.abs() as u32, if multiplicity < 0.0 && is_dihedral { -1.0 } else { 1.0 }))
}

/// The rows that the form of a supported kind reads.
pub fn rows_of(system: &MolecularSystem, parameters: &InteractionType) -> Result<Vec<[f32; 4]>> {
    let force_field = &system.topology.force_field;
    let value = |index: usize| parameters.values[index];
    let radians = |index: usize| value(index).to_radians();
    let cos = libm::cos(radians(0));
    let sin = libm::sin(radians(0));
    Ok(match parameters.kind {
        Bond | G96Bond | HarmonicPotential | G96Angle | LinearAngle => rows(&parameters.values[..2]),
        MorseBond | CrossBondBond => rows(&parameters.values[..3]),
        RestraintPotential | CrossBondAngle => rows(&parameters.values[..4]),
        Angle => rows(&[radians(0), value(1)]),
        RestrictedAngle | RestrictedDihedral => rows(&[cos, value(1)]),
        UreyBradley => rows(&[radians(0), value(1), value(2), value(3)]),
        ProperDihedral | PeriodicImproper | AngleRestraint | AngleRestraintZ => {
            let (multiplicity, sign) = multiplicity_of(parameters)?;
            vec![[cos as f32, (sign * sin) as f32, value(1) as f32, f32::from_bits(multiplicity)]]
        }
        RyckaertBellemans | FourierDihedral | BendingTorsion => rows(&parameters.values[..6]),
        HarmonicImproper => rows(&[cos, sin, 0.0, value(1)]),
        DihedralRestraint => rows(&[cos, sin, radians(1), value(2)]),
        InteractionKind::Cmap => map_rows(&force_field.cmap, value(0) as usize),
        TabulatedBond | TabulatedPotential | TabulatedAngle | TabulatedDihedral => {
            let (name, _) = table_of(parameters).expect("a tabulated kind");
            system.tables[&name].rows(value(0))
        }
        Pair => rows(&[value(0), value(1), force_field.fudge_qq]),
        ChargedPair => {
            let constant = system.pairs.coulomb_constant;
            rows(&[value(3), value(4), 0.0, constant * value(0) * value(1) * value(2)])
        }
        NonbondedPair => {
            rows(&[value(2), value(3), 0.0, system.pairs.coulomb_constant * value(0) * value(1)])
        }
        PositionRestraint => rows(&parameters.values[3..6]),
        FlatBottomedRestraint => {
            let [x, y, z] = restrained_axes(value(0))?;
            rows(&[x, y, z, 0.0, value(4), value(5)])
        }
        other => unreachable!("{other} is not in SUPPORTED"),
    })
}

/// Values in fours, filled up with zeros.
pub fn rows(values: &[f64]) -> Vec<[f32; 4]> {
    let row = |four: &[f64]| std::array::from_fn(|index| four.get(index).map_or(0.0, |&value| value as f32));
    values.chunks(4).map(row).collect()
}

fn map_rows(cmap: &Cmap, grid: usize) -> Vec<[f32; 4]> {
    let spacing = 360.0 / cmap.side as f64;
    let points = cmap.grids[grid].iter().map(|&[energy, first, second, mixed]| {
        [energy, first * spacing, second * spacing, mixed * spacing * spacing].map(|value| value as f32)
    });
    [[f32::from_bits(cmap.side as u32); 4]].into_iter().chain(points).collect()
}

fn restrained_axes(geometry: f64) -> Result<[f64; 3]> {
    Ok(match geometry as i64 {
        1 => [1.0, 1.0, 1.0],
        2 | 8 => [1.0, 1.0, 0.0],
        3 => [1.0, 0.0, 0.0],
        4 => [0.0, 1.0, 0.0],
        5 => [0.0, 0.0, 1.0],
        6 => [0.0, 1.0, 1.0],
        7 => [1.0, 0.0, 1.0],
        _ => {
            let reason = format!("a flat-bottomed restraint has geometry {geometry}, and there are 1 to 8");
            return Err(Error::Invalid(reason));
        }
    })
}
