//! All listed interactions in one launch: a thread an interaction, and one form a warp.

use bytemuck::{Pod, Zeroable};

use super::dihedral::Wave;
use super::tabulated::Table;
use super::term::{Curve, Term};
use super::{angle, bond, cmap, dihedral, rare, restraint};
use crate::molecules::nonbonded::coulomb::Ewald;
use crate::molecules::nonbonded::layout::{Cell, position_of};
use crate::molecules::nonbonded::mesh_dispersion;
use crate::molecules::periodic::nearest_images;
use crate::molecules::places::Places;
use crate::molecules::virial::{self, Virial};
use crate::simt::{self, Span, WARP};
use crate::unroll;
use crate::vector::{Vector, difference, dot, scale_add, scaled, sum};

/// In place of a row of the table, for a thread that only fills up a warp.
pub const NO_ROW: u32 = u32::MAX;

/// Adding minus zero is no instruction.
const NO_GRADIENT: Vector<f32> = [-0.0; 3];

/// A functional form, with the values that it finds from its row of the table on. `#` marks an integer's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form(pub u32);

impl Form {
    /// No values: an excluded pair that no other term joins.
    pub const EXCLUSION: Self = Self(0);
    /// Rest, k.
    pub const BOND: Self = Self(1);
    /// Squared rest, k.
    pub const QUARTIC_BOND: Self = Self(2);
    /// Rest, depth, beta.
    pub const MORSE_BOND: Self = Self(3);
    /// Low, high, linear, k.
    pub const FLAT_BOND: Self = Self(4);
    /// c6, c12, a factor on the atoms' charges, and charges of its own. It has a second energy.
    pub const PAIR: Self = Self(5);
    /// Rest, k.
    pub const ANGLE: Self = Self(6);
    /// The rest's cosine, k.
    pub const COSINE_ANGLE: Self = Self(7);
    /// The rest's cosine, k.
    pub const RESTRICTED_ANGLE: Self = Self(8);
    /// Rest, k, and the same for the ends.
    pub const UREY_BRADLEY: Self = Self(9);
    /// k, weight.
    pub const LINEAR_ANGLE: Self = Self(10);
    /// A row a wave: the phase's cosine and sine, k, #multiplicity. The detail is the number of waves.
    pub const PERIODIC: Self = Self(11);
    /// Six coefficients.
    pub const RYCKAERT_BELLEMANS: Self = Self(12);
    /// The rest's cosine and sine, slack, k.
    pub const HARMONIC_DIHEDRAL: Self = Self(13);
    /// The rest's cosine, k.
    pub const RESTRICTED_DIHEDRAL: Self = Self(14);
    /// #side, and then a row a point. The detail is the fifth atom.
    pub const CMAP: Self = Self(15);
    /// k by axis. The detail is the first of two rows whose sum is the reference: fractions of the box, and nm.
    pub const RESTRAINT: Self = Self(16);
    /// The axes, and in the next row radius and k. The detail is as for [`Self::RESTRAINT`].
    pub const FLAT_RESTRAINT: Self = Self(17);
    /// The two rests, k.
    pub const BOND_BOND: Self = Self(18);
    /// The three rests, k.
    pub const BOND_ANGLE: Self = Self(19);
    /// k and five coefficients.
    pub const BENDING_TORSION: Self = Self(20);
    /// The rest's cosine and sine, k, #multiplicity. The angle is between the first link and the third.
    pub const ANGLE_RESTRAINT: Self = Self(21);
    /// As for [`Self::ANGLE_RESTRAINT`]. The angle is between one link and the z axis.
    pub const AXIS_RESTRAINT: Self = Self(22);
    /// The rows of a table of a length.
    pub const TABULATED_BOND: Self = Self(23);
    /// The rows of a table of an angle.
    pub const TABULATED_ANGLE: Self = Self(24);
    /// The rows of a table of a torsion.
    pub const TABULATED_DIHEDRAL: Self = Self(25);
    /// The mesh strength and the square of beta: an excluded pair, which it takes out of LJ-PME's sum.
    pub const DISPERSION_EXCLUSION: Self = Self(26);

    /// Whether it has a kernel apart, so that the common forms do not pay for its registers.
    #[inline(always)]
    pub fn is_rare(self) -> bool {
        self.0 >= Self::BOND_BOND.0
    }

    /// Whether it has two or three atoms. The detail of such a form is 1 if the thread also takes its first and last
    /// atom out of the mesh's sum, which costs no loads or atomics of its own.
    #[inline(always)]
    pub fn can_exclude_ends(self) -> bool {
        self.0 <= Self::LINEAR_ANGLE.0
    }
}

/// The arguments of `forces`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ListedArgs {
    /// The atoms.
    pub places: Places,
    /// By warp: its [`Form`], and the row of `tallies` for its energy.
    pub batches: Span<[u32; 2]>,
    /// By thread: up to four atoms.
    pub atoms: Span<[u32; 4]>,
    /// By thread: its row of `table`, and a detail that the form explains.
    pub rows: Span<[u32; 2]>,
    /// Parameters.
    pub table: Span<[f32; 4]>,
    /// Rows with a number a warp: the virial, then the energies. A warp leaves other forms' rows alone.
    pub tallies: Span<f64>,
    /// The box in whose vectors references are given: its yx, zy and zx, each over the length along it.
    pub tilts: [f32; 4],
    /// Ewald's splitting parameter.
    pub beta: f32,
    /// The row of `tallies` for the energy of excluded pairs, or [`NO_ROW`] if there are none.
    pub exclusion_row: u32,
}

/// Adds each interaction's forces. `TOTALS` also fills the tallies. `SM_90` is for sums that are vectors.
#[inline(always)]
pub fn forces<const TOTALS: bool, const SM_90: bool>(args: ListedArgs) {
    let args = &args;
    let index = simt::global_index();
    let [form, energy_row] = args.batches.get(index / WARP);
    let [row, detail] = args.rows.get(index);
    let [i, j, k, l] = args.atoms.get(index);
    let mut thread = Thread::<SM_90>::new(&args.places);
    if row != NO_ROW {
        thread.interact(args, Form(form), [i, j, k, l, detail], args.table.skip(row));
    }
    if TOTALS {
        let warps = args.batches.len() as u32;
        thread.virial.write_warp_sums(args.tallies, warps);
        virial::write_warp_sums(args.tallies, warps, energy_row, thread.energies[0]);
        if simt::any(Form(form) == Form::PAIR) {
            virial::write_warp_sums(args.tallies, warps, energy_row + 1, thread.energies[1]);
        }
        // This comes last, since the row is also that of the warps whose own energy is zero.
        if args.exclusion_row != NO_ROW {
            virial::write_warp_sums(args.tallies, warps, args.exclusion_row, thread.exclusion_energy);
        }
    }
}

/// Adds the forces of the rare forms, and fills their warps' tallies. It follows a launch that has passed them over.
#[inline(always)]
pub fn rare_forces(args: ListedArgs) {
    let index = simt::global_index();
    let [form, energy_row] = args.batches.get(index / WARP);
    if !simt::any(Form(form).is_rare()) {
        return;
    }
    let [row, _] = args.rows.get(index);
    let [i, j, k, l] = args.atoms.get(index);
    let mut thread = Thread::<false>::new(&args.places);
    if row != NO_ROW {
        thread.interact_rarely(Form(form), [i, j, k, l, 0], args.table.skip(row));
    }
    let warps = args.batches.len() as u32;
    thread.virial.write_warp_sums(args.tallies, warps);
    virial::write_warp_sums(args.tallies, warps, energy_row, thread.energies[0]);
}

struct Thread<'a, const SM_90: bool> {
    places: &'a Places,
    cell: Cell,
    energies: [f32; 2],
    exclusion_energy: f32,
    virial: Virial,
}

/// Consecutive atoms, and the `N` links between them.
struct Chain<const N: usize> {
    links: [Vector<f32>; N],
    slots: [u32; 5],
    /// The product of the first and the last atom's charges.
    charges: f32,
}

impl<'a, const SM_90: bool> Thread<'a, SM_90> {
    #[inline(always)]
    fn new(places: &'a Places) -> Self {
        let cell = Cell::load(places.cell);
        Self { places, cell, energies: [0.0; 2], exclusion_energy: 0.0, virial: Virial::default() }
    }

    #[inline(always)]
    fn interact_rarely(&mut self, form: Form, atoms: [u32; 5], table: Span<[f32; 4]>) {
        let values @ [a, b, c, d] = table.get(0);
        match form {
            Form::AXIS_RESTRAINT | Form::TABULATED_BOND | Form::DISPERSION_EXCLUSION => {
                let chain = self.chain::<1>(atoms);
                let [link] = chain.links;
                let term = match form {
                    Form::TABULATED_BOND => Table(table).bond(chain.links),
                    Form::DISPERSION_EXCLUSION => {
                        let [energy, repulsion] = mesh_dispersion::exclusion(b, dot(link, link));
                        Curve { energy: a * energy, slope: -a * repulsion }.along(chain.links)
                    }
                    _ => {
                        let Term { energy, gradients: [gradient, _] } =
                            rare::angle_restraint([link, [0.0, 0.0, 1.0]], [a, b], c, d.to_bits());
                        Term { energy, gradients: [gradient] }
                    }
                };
                self.apply(&chain, term, NO_GRADIENT);
            }
            Form::BOND_BOND | Form::BOND_ANGLE | Form::TABULATED_ANGLE => {
                let chain = self.chain(atoms);
                let term = match form {
                    Form::BOND_BOND => rare::bond_bond(chain.links, [a, b, c]),
                    Form::BOND_ANGLE => rare::bond_angle(chain.links, values),
                    _ => Table(table).angle(chain.links),
                };
                self.apply(&chain, term, NO_GRADIENT);
            }
            _ => {
                let chain = self.chain::<3>(atoms);
                let term = match form {
                    Form::TABULATED_DIHEDRAL => Table(table).dihedral(chain.links),
                    Form::BENDING_TORSION => {
                        let [e, f, ..] = table.get(1);
                        rare::bending_torsion(chain.links, a, [b, c, d, e, f])
                    }
                    _ => {
                        let Term { energy, gradients: [first, last] } =
                            rare::angle_restraint([chain.links[0], chain.links[2]], [a, b], c, d.to_bits());
                        Term { energy, gradients: [first, [0.0; 3], last] }
                    }
                };
                self.apply(&chain, term, NO_GRADIENT);
            }
        }
    }

    #[inline(always)]
    fn interact(&mut self, args: &ListedArgs, form: Form, atoms: [u32; 5], table: Span<[f32; 4]>) {
        let values @ [a, b, c, d] = table.get(0);
        let detail = atoms[4];
        if form.0 <= Form::PAIR.0 {
            let chain = self.chain(atoms);
            let term = match form {
                Form::EXCLUSION => Term { energy: 0.0, gradients: [[0.0; 3]] },
                Form::BOND => bond::harmonic(chain.links, a, b),
                Form::QUARTIC_BOND => bond::quartic(chain.links, a, b),
                Form::MORSE_BOND => bond::morse(chain.links, a, b, c),
                Form::FLAT_BOND => bond::flat_bottomed(chain.links, values),
                _ => {
                    let (term, coulomb) = bond::pair(chain.links, a, b, c * chain.charges + d);
                    self.energies[1] = coulomb;
                    term
                }
            };
            let between_ends =
                if detail != 0 { self.exclude(args, &chain, chain.links[0]) } else { [0.0; 3] };
            self.apply(&chain, term, between_ends);
        } else if form.0 <= Form::LINEAR_ANGLE.0 {
            let chain = self.chain(atoms);
            let term = match form {
                Form::ANGLE => angle::harmonic(chain.links, a, b),
                Form::COSINE_ANGLE => angle::cosine_harmonic(chain.links, a, b),
                Form::RESTRICTED_ANGLE => angle::restricted(chain.links, a, b),
                Form::UREY_BRADLEY => angle::urey_bradley(chain.links, values),
                _ => angle::linear(chain.links, a, b),
            };
            let mut between_ends = [0.0; 3];
            if detail != 0 {
                let span = self.cell.nearest_image(sum(chain.links[0], chain.links[1]));
                between_ends = self.exclude(args, &chain, span);
            }
            self.apply(&chain, term, between_ends);
        } else if form.0 <= Form::RESTRICTED_DIHEDRAL.0 {
            let chain = self.chain(atoms);
            let term = match form {
                Form::PERIODIC => dihedral::periodic(chain.links, detail, |index| {
                    let [cosine, sine, k, multiplicity] = if index == 0 { values } else { table.get(index) };
                    Wave { phase: [cosine, sine], k, multiplicity: multiplicity.to_bits() }
                }),
                Form::RYCKAERT_BELLEMANS => {
                    let [e, f, ..] = table.get(1);
                    dihedral::ryckaert_bellemans(chain.links, [a, b, c, d, e, f])
                }
                Form::HARMONIC_DIHEDRAL => dihedral::harmonic(chain.links, [a, b], c, d),
                _ => dihedral::restricted(chain.links, a, b),
            };
            self.apply(&chain, term, NO_GRADIENT);
        } else if form == Form::CMAP {
            let chain = self.chain(atoms);
            self.apply(
                &chain,
                cmap::cmap(chain.links, a.to_bits(), |point| table.get(1 + point)),
                NO_GRADIENT,
            );
        } else {
            let fixed = position_of(args.table.get(detail + 1));
            let [x, y, z] =
                sum(place_in_box(&self.cell, position_of(args.table.get(detail)), &args.tilts), fixed);
            let slot = self.places.slot_of.get(atoms[0]);
            let offset = self.cell.separation([x, y, z, 0.0], self.places.points.get(slot));
            let Term { energy, gradients: [gradient] } = if form == Form::RESTRAINT {
                restraint::harmonic([offset], [a, b, c])
            } else {
                let [radius, k, ..] = table.get(1);
                restraint::flat_bottomed([offset], [a, b, c], radius, k)
            };
            self.push(slot, scaled(-1.0, gradient));
            // The arm starts at the part of the reference that moves with the box.
            self.energies[0] = energy;
            self.virial = Virial::diagonal(0.5, sum(offset, fixed), gradient);
        }
    }

    #[inline(always)]
    fn chain<const N: usize>(&self, atoms: [u32; 5]) -> Chain<N> {
        // All loads come first, so that they are in flight together.
        let mut points = [[0.0; 4]; 5];
        let mut slots = [0; 5];
        unroll!(for atom in 0..5 {
            if atom <= N {
                slots[atom] = self.places.slot_of.get(atoms[atom]);
                points[atom] = self.places.points.get(slots[atom]);
            }
        });
        let mut links = [[0.0; 3]; N];
        unroll!(for link in 0..N {
            links[link] = difference(position_of(points[link + 1]), position_of(points[link]));
        });
        let links = nearest_images(&self.cell.vectors, self.cell.inverse_lengths, links);
        Chain { links, slots, charges: points[0][3] * points[N][3] }
    }

    /// Takes the chain's ends, which are `span` apart, out of the mesh's sum. Returns the gradient by `span`.
    #[inline(always)]
    fn exclude<const N: usize>(
        &mut self,
        args: &ListedArgs,
        chain: &Chain<N>,
        span: Vector<f32>,
    ) -> Vector<f32> {
        let [energy, repulsion] = Ewald::exclusion(args.beta, dot(span, span));
        let gradient = scaled(-chain.charges * repulsion, span);
        self.exclusion_energy = chain.charges * energy;
        self.virial.add(0.5, span, gradient);
        gradient
    }

    /// Hands in the forces of a term, and those of a further gradient by the vector from the first atom to the last.
    #[inline(always)]
    fn apply<const N: usize>(&mut self, chain: &Chain<N>, term: Term<f32, N>, between_ends: Vector<f32>) {
        let Term { energy, gradients } = term;
        let mut behind = between_ends.map(|part| -part);
        unroll!(for link in 0..N {
            self.push(chain.slots[link], difference(gradients[link], behind));
            self.virial.add(0.5, chain.links[link], gradients[link]);
            behind = gradients[link];
        });
        self.push(chain.slots[N], scaled(-1.0, sum(behind, between_ends)));
        self.energies[0] = energy;
    }

    #[inline(always)]
    fn push(&self, slot: u32, force: Vector<f32>) {
        if SM_90 {
            self.places.sums.add::<true>(slot, force);
        } else {
            self.places.sums.add_in_any_layout(slot, force);
        }
    }
}

/// The place at some fractions of the box. The cell may describe the same lattice by other vectors than the
/// fractions were meant for, so those are found first: they are the ones that tilt as they did.
#[inline(always)]
pub fn place_in_box(cell: &Cell, fractions: Vector<f32>, tilts: &[f32; 4]) -> Vector<f32> {
    let leaning = |vector: Vector<f32>, axis: usize, along: Vector<f32>, tilt: f32| {
        let turns = simt::floor_f32(tilt - vector[axis] * cell.inverse_lengths[axis] + 0.5);
        scale_add(turns, along, vector)
    };
    let [a, b, c] = cell.vectors;
    let b = leaning(b, 0, a, tilts[0]);
    let c = leaning(leaning(c, 1, b, tilts[1]), 0, a, tilts[2]);
    scale_add(fractions[0], a, scale_add(fractions[1], b, scaled(fractions[2], c)))
}
