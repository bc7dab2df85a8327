//! `pbc = xy`, and its walls.

use std::f64::consts::PI;

use kernels_gpu::molecules::walls::WallPotential;

use super::refusals::Refusals;
use crate::formats::tpr::{Pbc, RunInput, WallType};
use crate::molecules::system::slab::{Slab, Wall};

/// Unless a mesh decides it, the empty space is so many times the box's height or the cutoff, whichever is more.
const EMPTY_SPACE: f64 = 2.0;

pub fn describe(RunInput { parameters, box_vectors, .. }: &RunInput, refused: &mut Refusals) -> Option<Slab> {
    let options = parameters.rare.walls.as_ref();
    let count = options.map_or(0, |walls| walls.count);
    // grompp allows no other pairs either, but for the group scheme.
    if count != if parameters.pbc == Pbc::Xy { 2 } else { 0 } {
        refused.add([format!("nwall = {count} with pbc = {}", parameters.pbc)]);
    }
    let options = options?;
    if box_vectors[2][..2] != [0.0; 2] {
        refused.add(["walls in a box whose third vector tilts".into()]);
    }
    // A plane or a half space of atoms: the integrals of the two powers over it, at unit density.
    let (power, integrals) = match options.form {
        WallType::NineThree => (3, Some([PI / 6.0, PI / 45.0])),
        WallType::TenFour => (4, Some([PI / 2.0, PI / 5.0])),
        WallType::TwelveSix => (6, None),
        form @ WallType::Table => refused.if_none(None, "wall-type", form)?,
    };
    let walls = [0, 1].map(|wall| Wall {
        atom_type: options.atomtype[wall] as usize,
        factors: integrals
            .map_or([1.0; 2], |integrals| integrals.map(|integral| options.density[wall] * integral)),
    });
    let height_factor = if parameters.nonbonded.coulombtype.is_pme() || parameters.rare.lj_pme.is_some() {
        refused.unless(options.ewald_zfac >= 2.0, "wall-ewald-zfac", options.ewald_zfac as f32);
        options.ewald_zfac
    } else {
        1.0 + EMPTY_SPACE * (parameters.nonbonded.rcoulomb / box_vectors[2][2]).max(1.0)
    };
    Some(Slab {
        height_factor,
        walls,
        potential: WallPotential { power, linear_from: options.r_linpot as f32 },
    })
}
