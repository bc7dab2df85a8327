//! The options of methods that few runs use. Each counts only where its method does.

use std::collections::BTreeMap;

use super::choices::{MeshRule, RestraintWeighting, WallType};
use super::cursor::Cursor;
use super::cursor::Field::{Int, Real};
use super::free_energy::FreeEnergy;
use super::pull::Pull;
use crate::formats::Parsed;
use crate::molecules::system::CurveTable;

/// A field is named as its option in an `.mdp` file.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "GROMACS's manual has the options")]
pub struct RareOptions {
    pub nstcgsteep: i32,
    pub nbfgscorr: i32,
    pub shake_tol: f64,
    pub nh_chain_length: i32,
    pub print_nose_hoover_chain_variables: bool,
    /// `ewald-rtol-lj` and `lj-pme-comb-rule`, under LJ-PME.
    pub lj_pme: Option<(f64, MeshRule)>,
    /// By freeze group.
    pub freezedim: Vec<[bool; 3]>,
    /// By acceleration group.
    pub accelerate: Vec<[f64; 3]>,
    pub walls: Option<Walls>,
    pub disre: Option<DistanceRestraints>,
    pub pull: Option<Pull>,
    pub free_energy: Option<FreeEnergy>,
    /// The barostat's `restraint_centres` in the B state.
    pub restraint_centres_b: Vec<[f64; 3]>,
    /// By the ends of their files' names, such as `b0`. No `.tpr` file holds any.
    pub bonded_tables: BTreeMap<String, CurveTable>,
}

/// The `wall-` options.
#[derive(Clone, Debug, PartialEq)]
pub struct Walls {
    /// One or two.
    pub count: u32,
    pub form: WallType,
    pub r_linpot: f64,
    pub atomtype: [i32; 2],
    pub density: [f64; 2],
    pub ewald_zfac: f64,
}

impl Walls {
    pub(super) fn read(input: &mut Cursor) -> Parsed<Option<Self>> {
        let walls = Self {
            count: input.index("number of walls", 3)?,
            form: WallType::read(input)?,
            r_linpot: input.real()?,
            atomtype: input.array(Cursor::int)?,
            density: input.array(Cursor::real)?,
            ewald_zfac: input.real()?,
        };
        Ok((walls.count > 0).then_some(walls))
    }
}

/// The `disre-` options.
#[derive(Clone, Debug, PartialEq)]
pub struct DistanceRestraints {
    pub weighting: RestraintWeighting,
    pub fc: f64,
    pub tau: f64,
}

impl DistanceRestraints {
    /// Skips those of orientation restraints too.
    pub(super) fn read(input: &mut Cursor) -> Parsed<Option<Self>> {
        let is_on = input.int()? != 0;
        let weighting = RestraintWeighting::read(input)?;
        input.flag()?; // disre-mixed, which is a way of averaging over time
        let [fc, tau] = input.array(Cursor::real)?;
        input.skip(Int, 2)?.skip(Real, 2)?;
        Ok(is_on.then_some(Self { weighting, fc, tau }))
    }
}
