//! Turns settings and parameters into the kernels' constants, and picks the forms that have the least to do.

use std::array;
use std::f64::consts::FRAC_2_SQRT_PI;

use bytemuck::Zeroable;
use kernels_gpu::molecules::nonbonded::coulomb::{CoulombConstants, EwaldTail, QUICK_FITS};
use kernels_gpu::molecules::nonbonded::lennard_jones::{LennardJonesConstants, Strength};
use kernels_gpu::molecules::nonbonded::term::Constants;

use super::{Coulomb, Modifier, PairTable, Settings, System};
use crate::molecules::system::dispersion_mesh::short_range_part;

/// Atoms overlap if they are nearer than this part of the cutoff.
const OVERLAP: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq)]
pub enum CoulombForm {
    Uncharged,
    ReactionField,
    Ewald,
    /// The quick fits do not reach the cutoff.
    FarEwald,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LennardJonesForm {
    Geometric,
    Table,
    ForceSwitch,
    PotentialSwitch,
    /// Under LJ-PME.
    BesideMesh,
}

pub struct Potential {
    pub coulomb: CoulombForm,
    pub lennard_jones: LennardJonesForm,
    pub constants: Constants,
    /// By atom: the charge, times the root of Coulomb's constant.
    pub charges: Vec<f32>,
    /// The electrostatic energy of all atoms with themselves.
    pub self_energy: f64,
    /// Their energy with themselves on the mesh of LJ-PME.
    pub dispersion_self_energy: f64,
    /// The electrostatic energy of one atom with itself, over the square of its charge.
    pub self_potential: f64,
    pub type_count: usize,
    /// As `ForceArgs::table` has it.
    pub table: Vec<Strength<f32>>,
    /// By type: see `Slots::factors`.
    pub factors: Vec<[f32; 2]>,
    /// Charges that overlap give a finite force, but a greater one than this.
    pub suspect_force: f32,
    /// The fixed-point value of a unit of force.
    pub fixed_scale: f32,
}

impl Potential {
    pub fn new(settings: &Settings, system: &System) -> Self {
        let cutoff = settings.cutoff;
        let table = &system.table;
        let root = if settings.coulomb == Coulomb::None { 0.0 } else { settings.coulomb_constant.sqrt() };
        let charges: Vec<f32> = system.charges.iter().map(|charge| (root * charge) as f32).collect();
        // From the rounded charges, or it would not cancel against the excluded pairs.
        let squares = || charges.iter().map(|&charge| f64::from(charge).powi(2));
        let charge_force = squares().fold(0.0, f64::max) / (cutoff * cutoff);
        let (coulomb, _, self_potential) = electrostatics(settings);

        let geometric = geometric_factors(table);
        let lennard_jones = match settings.modifier {
            _ if settings.dispersion_mesh.is_some() => LennardJonesForm::BesideMesh,
            Modifier::PotentialSwitch { .. } => LennardJonesForm::PotentialSwitch,
            Modifier::ForceSwitch { .. } => LennardJonesForm::ForceSwitch,
            _ if settings.short_cutoff() < cutoff => LennardJonesForm::ForceSwitch,
            _ if geometric.is_some() => LennardJonesForm::Geometric,
            _ => LennardJonesForm::Table,
        };
        let types = 0..table.types();
        let has_terms = |a| types.clone().any(|b| table.get(a, b) != [0.0; 2]);
        let pairs = || types.clone().flat_map(|a| types.clone().map(move |b| table.get(a, b)));
        let weak_force =
            pairs().map(|pair| tail_force(pair, settings.short_cutoff())).fold(charge_force, f64::max);
        let mut strengths =
            Vec::from_iter(pairs().map(|[c6, c12]| [(-6.0 * c6) as f32, (12.0 * c12) as f32]));
        if let Some(mesh) = settings.dispersion_mesh {
            for a in types.clone() {
                let c6 = types.clone().map(|b| mesh.combine(table.get(a, a), table.get(b, b)));
                strengths.extend(c6.map(|c6| [mesh.strength(c6), 0.0]));
            }
        }

        let mut potential = Self {
            dispersion_self_energy: 0.0,
            coulomb: if charge_force > 0.0 { coulomb } else { CoulombForm::Uncharged },
            lennard_jones,
            constants: pair_constants(settings),
            self_energy: 0.5 * self_potential * squares().sum::<f64>(),
            self_potential: 0.5 * self_potential,
            type_count: table.types(),
            table: strengths,
            factors: geometric
                .unwrap_or_else(|| types.clone().map(|a| [f32::from(u8::from(has_terms(a))); 2]).collect()),
            suspect_force: if charge_force > 0.0 {
                (1e-4 * charge_force / (OVERLAP * OVERLAP)) as f32
            } else {
                f32::INFINITY
            },
            // Even a force from far away keeps all the bits of an `f32`.
            fixed_scale: (24.0 - weak_force.log2().floor()).clamp(-100.0, 100.0).exp2() as f32,
            charges,
        };
        potential.dispersion_self_energy =
            system.types.iter().map(|&own| potential.own_dispersion(own)).sum();
        potential
    }

    /// Under LJ-PME, the energy of an atom of this type with itself. Otherwise zero.
    pub fn own_dispersion(&self, atom_type: u32) -> f64 {
        let place = self.type_count.pow(2) + atom_type as usize * (self.type_count + 1);
        self.table.get(place).map_or(0.0, |&[mesh_strength, _]| f64::from(mesh_strength) / 12.0)
    }

    /// Its place in `OBSERVERS`.
    pub fn observed_forms(&self) -> [u32; 2] {
        let lennard_jones = match self.lennard_jones {
            LennardJonesForm::Geometric | LennardJonesForm::Table => 0,
            LennardJonesForm::ForceSwitch => 1,
            LennardJonesForm::PotentialSwitch => 2,
            LennardJonesForm::BesideMesh => 3,
        };
        [matches!(self.coulomb, CoulombForm::Ewald | CoulombForm::FarEwald).into(), lennard_jones]
    }

    /// Whether there is a kernel for forces alone. Otherwise they take the one that has energies.
    pub fn has_force_kernel(&self) -> bool {
        match self.lennard_jones {
            LennardJonesForm::BesideMesh => self.coulomb == CoulombForm::Ewald,
            _ => self.coulomb != CoulombForm::FarEwald,
        }
    }

    /// The distance from which on a kernel for forces alone can take the tail of Ewald's force, if there is one.
    pub fn tail_start(&self) -> Option<f64> {
        (self.coulomb == CoulombForm::Ewald)
            .then(|| EwaldTail::START / f64::from(self.constants.coulomb.beta))
    }

    /// The forms' names, for the autotuner.
    pub fn name(&self) -> String {
        let coulomb = ["uncharged", "reaction-field", "ewald", "far-ewald"][self.coulomb as usize];
        let lennard_jones =
            ["geometric", "table", "force-switch", "potential-switch", "mesh"][self.lennard_jones as usize];
        format!("{coulomb}/{lennard_jones}")
    }
}

/// The kernels' constants.
pub fn pair_constants(settings: &Settings) -> Constants {
    Constants {
        cutoff_squared: settings.cutoff.powi(2) as f32,
        overlap_squared: (OVERLAP * settings.cutoff).powi(2) as f32,
        coulomb: electrostatics(settings).1,
        lennard_jones: lennard_jones_constants(settings),
    }
}

/// The form, its constants, and the potential of an excluded pair at no distance.
fn electrostatics(settings: &Settings) -> (CoulombForm, CoulombConstants, f64) {
    let cutoff = settings.cutoff;
    let field = |k: f64, c: f64| {
        let field = k as f32;
        let offset = (-2.0 * k) as f32;
        let shift = c as f32;
        (
            CoulombForm::ReactionField,
            CoulombConstants { field, offset, shift, ..Zeroable::zeroed() },
            -f64::from(shift),
        )
    };
    match settings.coulomb {
        Coulomb::None | Coulomb::Cutoff { shifted: false } => field(0.0, 0.0),
        Coulomb::Cutoff { shifted: true } => field(0.0, cutoff.recip()),
        Coulomb::ReactionField { permittivity } => {
            let k = (0.5 - 1.5 / (2.0 * permittivity + 1.0)) / cutoff.powi(3);
            field(k, cutoff.recip() + k * cutoff * cutoff)
        }
        Coulomb::Ewald { beta, shifted } => {
            let shift = if shifted { libm::erfc(beta * cutoff) / cutoff } else { 0.0 };
            let mut constants =
                CoulombConstants { beta: beta as f32, shift: shift as f32, ..Zeroable::zeroed() };
            // A tiny beta would overflow the scaled coefficients.
            let fit = QUICK_FITS.iter().find(|fit| (1.0..=fit.reach).contains(&(beta * cutoff)));
            if let Some(fit) = fit {
                // The ratio is its limit plus a remainder of lower degree, here in powers of r^2 and not of z.
                let limit = fit.numerator[4];
                let scale = |power: usize| beta.powi(2 * power as i32 - 8);
                let remainder = |power: usize| fit.numerator[power] - limit * fit.denominator[power];
                constants.tail = EwaldTail::new(beta);
                constants.offset = (-beta.powi(3) * limit) as f32;
                constants.numerator =
                    array::from_fn(|power| (-beta.powi(3) * remainder(power) * scale(power)) as f32);
                constants.denominator =
                    array::from_fn(|power| (fit.denominator[power] * scale(power)) as f32);
            }
            let form = if fit.is_some() { CoulombForm::Ewald } else { CoulombForm::FarEwald };
            (form, constants, -FRAC_2_SQRT_PI * f64::from(constants.beta))
        }
    }
}

fn lennard_jones_constants(settings: &Settings) -> LennardJonesConstants {
    let cutoff = settings.short_cutoff();
    let start = match settings.modifier {
        Modifier::ForceSwitch { from } | Modifier::PotentialSwitch { from } => from,
        Modifier::None | Modifier::PotentialShift => 0.0,
    };
    let width = cutoff - start;
    // For the potential 1/(n r^n): its shift, and the terms that take its force and the force's slope to zero.
    let [sixth, twelfth] = [6, 12].map(|n| {
        let force = cutoff.powi(-n - 1);
        let slope = -f64::from(n + 1) * cutoff.powi(-n - 2);
        let potential = cutoff.powi(-n) / f64::from(n);
        match settings.modifier {
            Modifier::None | Modifier::PotentialSwitch { .. } => [0.0; 3],
            Modifier::PotentialShift => [potential, 0.0, 0.0],
            Modifier::ForceSwitch { .. } => {
                let quadratic = (slope * width - 3.0 * force) / width.powi(2);
                let cubic = (2.0 * force - slope * width) / width.powi(3);
                [potential - quadratic * width.powi(3) / 3.0 - cubic * width.powi(4) / 4.0, quadratic, cubic]
            }
        }
    });
    let [shift, quadratic, cubic] = array::from_fn(|which| [sixth[which] as f32, twelfth[which] as f32]);
    let beta = settings.dispersion_mesh.map_or(0.0, |mesh| mesh.beta);
    let is_shifted = beta > 0.0 && settings.modifier == Modifier::PotentialShift;
    let mesh_shift =
        if is_shifted { (1.0 - short_range_part(beta * cutoff)) / (beta * cutoff).powi(6) } else { 0.0 };
    LennardJonesConstants {
        beta_squared: (beta * beta) as f32,
        mesh_shift: mesh_shift as f32,
        cutoff_squared: (cutoff * cutoff) as f32,
        switch_start: start as f32,
        inverse_width: width.recip() as f32,
        shift,
        quadratic,
        cubic,
    }
}

/// Each type's factors, if the table is their products to the precision of an `f32`.
fn geometric_factors(table: &PairTable) -> Option<Vec<[f32; 2]>> {
    let roots: Vec<[f64; 2]> = (0..table.types()).map(|a| table.get(a, a).map(f64::sqrt)).collect();
    let is_product = |a: usize, b: usize, power: usize| {
        let value = table.get(a, b)[power];
        (roots[a][power] * roots[b][power] - value).abs() <= 3e-7 * value
    };
    let holds = (0..roots.len()).all(|a| (0..=a).all(|b| is_product(a, b, 0) && is_product(a, b, 1)));
    holds.then(|| {
        roots
            .iter()
            .map(|[six, twelve]| [(six * 6_f64.sqrt()) as f32, (twelve * 12_f64.sqrt()) as f32])
            .collect()
    })
}

/// The size of a pair's force at twice its sigma, or at the cutoff if that comes first. Bare repulsion has no
/// sigma, and is next to nothing at its cutoff, so it is taken somewhat inside.
fn tail_force([c6, c12]: [f64; 2], cutoff: f64) -> f64 {
    let r = if c6 > 0.0 && c12 > 0.0 { cutoff.min(2.0 * (c12 / c6).powf(1.0 / 6.0)) } else { cutoff / 1.5 };
    6.0 * c6.abs() / r.powi(7) + 12.0 * c12.abs() / r.powi(13)
}
