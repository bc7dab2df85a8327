//! Listed interactions whose parameters go in a straight line from one state to the other, and perturbed 1-4 pairs.

use bytemuck::{Pod, Zeroable};

use super::THREADS;
use super::dual::Dual;
use super::lambdas::{Component, LambdaPath};
use super::soft_core::{Parameters, PerturbedPotential};
use crate::molecules::energy_groups;
use crate::molecules::global_state::StepContext;
use crate::molecules::listed::dihedral::Wave;
use crate::molecules::listed::tabulated::Table;
use crate::molecules::listed::term::Term;
use crate::molecules::listed::{Form, angle, bond, dihedral, place_in_box, rare, restraint};
use crate::molecules::nonbonded::layout::{Cell, Point};
use crate::molecules::places::Places;
use crate::molecules::virial::{VIRIALS, Virial};
use crate::simt::{self, Kernel, Span};
use crate::vector::{Vector, difference, dot, scaled, sum, vector};
use crate::{kernel, unroll};

/// After the virial come the derivatives by each [`Component`].
pub const SLOPES: usize = VIRIALS;
/// Then the whole energy for each row of blocks, and last the energies by name.
pub const BY_STATE: usize = SLOPES + Component::Restraint as usize + 1;

/// Adds the forces and fills any tallies, with a thread for each interaction. Each further row of blocks has only the
/// energy of a foreign state.
pub static FORCES: Kernel<ListedArgs> = kernel!(alchemy_listed, max_threads = THREADS, listed => ListedArgs);

/// What an interaction is.
///
/// Its values are those of its [`Form`], but that an angle stands for its cosine and sine. A pair has its strength and its
/// charges, a restraint its k and the two parts of its reference, and a tabulated term its k.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Interaction {
    /// Its [`Form`].
    pub form: u16,
    /// The [`Component`] that it follows, unless it is a pair.
    pub component: u16,
    /// Its first value.
    pub values: u32,
    /// The row of the tallies for its energy. A pair has the next one too.
    pub energy_row: u32,
    /// A multiplicity, the first row of a table, or a pair's first total among those of energy groups.
    pub detail: u32,
}

/// The arguments of [`FORCES`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ListedArgs {
    /// The step.
    pub context: StepContext,
    /// Its lambdas.
    pub path: LambdaPath,
    /// The atoms.
    pub places: Places,
    /// By thread.
    pub interactions: Span<Interaction>,
    /// By thread: its atoms, the last of them repeated.
    pub atoms: Span<[u32; 4]>,
    /// Parameters, each in both states.
    pub values: Span<[f32; 2]>,
    /// The rows of tabulated terms.
    pub tables: Span<[f32; 4]>,
    /// A row for each total, with a number for each thread, which leaves alone those that it has no part in. It may be empty.
    pub tallies: Span<f64>,
    /// Takes the pairs' energies by group, unless it is empty.
    pub bins: Span<f64>,
    /// The box in whose vectors references are given, as the ordinary terms have it.
    pub tilts: [f32; 4],
    /// The potential of 1-4 pairs.
    pub potential: PerturbedPotential,
}

/// An energy with its derivative, and the gradients by up to three links.
struct Outcome {
    energy: Dual,
    gradients: [Vector<f32>; 3],
}

impl Outcome {
    #[inline(always)]
    fn of<const N: usize>(term: Term<Dual, N>) -> Self {
        let mut gradients = [[0.0; 3]; 3];
        unroll!(for link in 0..N {
            gradients[link] = term.gradients[link].map(|part| part.value);
        });
        Self { energy: term.energy, gradients }
    }

    #[inline(always)]
    fn scaling<const N: usize>(k: Dual, term: Term<f32, N>) -> Self {
        let gradients = term.gradients.map(|gradient| gradient.map(|part| k * Dual::fixed(part)));
        Self::of(Term { energy: k * Dual::fixed(term.energy), gradients })
    }
}

struct Thread<'a> {
    args: &'a ListedArgs,
    interaction: Interaction,
    lambda: f32,
    is_present: bool,
}

impl Thread<'_> {
    #[inline(always)]
    fn states(&self, index: usize) -> [f32; 2] {
        self.args.values.get(self.interaction.values + index as u32)
    }

    #[inline(always)]
    fn value(&self, index: usize) -> Dual {
        Dual::between(self.states(index), self.lambda)
    }

    #[inline(always)]
    fn tally(&self, row: u32, value: f64) {
        if !self.args.tallies.is_empty() {
            self.args.tallies.skip_rows(row, self.args.atoms.len() as u32).set(simt::global_index(), value);
        }
    }

    #[inline(always)]
    fn tally_energy(&self, energy: Dual) {
        self.tally(BY_STATE as u32 + simt::block_index()[1], energy.into());
        if self.is_present {
            self.tally(self.interaction.energy_row, energy.into());
            self.tally(SLOPES as u32 + u32::from(self.interaction.component), energy.slope.into());
        }
    }

    #[inline(always)]
    fn bonded(&self, links: [Vector<f32>; 3]) -> Outcome {
        let [a, b, c] = links.map(|link| link.map(Dual::fixed));
        let [first, second] = [self.value(0), self.value(1)];
        let detail = self.interaction.detail;
        let table = Table(self.args.tables.skip(detail));
        match Form(self.interaction.form.into()) {
            Form::BOND => Outcome::of(bond::harmonic([a], first, second)),
            Form::QUARTIC_BOND => Outcome::of(bond::quartic([a], first, second)),
            Form::MORSE_BOND => Outcome::of(bond::morse([a], first, second, self.value(2))),
            Form::FLAT_BOND => {
                Outcome::of(bond::flat_bottomed([a], [first, second, self.value(2), self.value(3)]))
            }
            Form::ANGLE => Outcome::of(angle::harmonic([a, b], first, second)),
            Form::COSINE_ANGLE => Outcome::of(angle::cosine_harmonic([a, b], first, second)),
            Form::UREY_BRADLEY => {
                Outcome::of(angle::urey_bradley([a, b], [first, second, self.value(2), self.value(3)]))
            }
            Form::LINEAR_ANGLE => Outcome::of(angle::linear([a, b], first, second)),
            Form::PERIODIC => {
                let wave = Wave { phase: first.turn(), k: second, multiplicity: detail };
                Outcome::of(dihedral::periodic([a, b, c], 1, |_| wave))
            }
            Form::RYCKAERT_BELLEMANS => {
                let coefficients =
                    [first, second, self.value(2), self.value(3), self.value(4), self.value(5)];
                Outcome::of(dihedral::ryckaert_bellemans([a, b, c], coefficients))
            }
            Form::HARMONIC_DIHEDRAL => {
                Outcome::of(dihedral::harmonic([a, b, c], first.turn(), second, self.value(2)))
            }
            Form::TABULATED_BOND => Outcome::scaling(first, table.bond([links[0]])),
            Form::TABULATED_ANGLE => Outcome::scaling(first, table.angle([links[0], links[1]])),
            Form::TABULATED_DIHEDRAL => Outcome::scaling(first, table.dihedral(links)),
            form => {
                let is_to_axis = form == Form::AXIS_RESTRAINT;
                let other = if is_to_axis { [0.0, 0.0, 1.0].map(Dual::fixed) } else { c };
                let Outcome { energy, gradients: [by_first, by_other, none] } =
                    Outcome::of(rare::angle_restraint([a, other], first.turn(), second, detail));
                Outcome { energy, gradients: [by_first, none, if is_to_axis { none } else { by_other }] }
            }
        }
    }

    /// Returns the gradient by the link.
    #[inline(always)]
    fn pair(&self, link: Vector<f32>) -> Vector<f32> {
        let args = self.args;
        let [six, twelve, charges] = [self.states(0), self.states(1), self.states(2)];
        let states =
            [0, 1].map(|state| Parameters { charges: charges[state], strength: [six[state], twelve[state]] });
        let lambdas = [
            args.path.of_row(&args.context, Component::Coulomb as u32),
            args.path.of_row(&args.context, Component::VanDerWaals as u32),
        ];
        let [coulomb, lennard_jones] = args.potential.included(dot(link, link), states, lambdas);
        let whole = f64::from(coulomb.energy) + f64::from(lennard_jones.energy);
        self.tally(BY_STATE as u32 + simt::block_index()[1], whole);
        if self.is_present {
            self.tally(self.interaction.energy_row, lennard_jones.energy.into());
            self.tally(self.interaction.energy_row + 1, coulomb.energy.into());
            self.tally(SLOPES as u32 + Component::Coulomb as u32, coulomb.slope.into());
            self.tally(SLOPES as u32 + Component::VanDerWaals as u32, lennard_jones.slope.into());
            if !args.bins.is_empty() {
                energy_groups::add(
                    args.bins,
                    self.interaction.detail,
                    [coulomb.energy, lennard_jones.energy],
                );
            }
        }
        scaled(-(coulomb.repulsion + lennard_jones.repulsion), link)
    }

    /// Returns the gradient by the atom's position, and the arm of its virial.
    #[inline(always)]
    fn restraint(&self, cell: &Cell, point: Point) -> [Vector<f32>; 2] {
        let fractions = vector(|axis| self.value(3 + axis));
        let fixed = vector(|axis| self.value(6 + axis));
        let whole = |part: fn(Dual) -> f32| {
            sum(place_in_box(cell, fractions.map(part), &self.args.tilts), fixed.map(part))
        };
        let [x, y, z] = whole(|number| number.value);
        let drift = whole(|number| number.slope);
        let offset = cell.separation([x, y, z, 0.0], point);
        let moving = vector(|axis| Dual { value: offset[axis], slope: -drift[axis] });
        let outcome = Outcome::of(restraint::harmonic([moving], vector(|axis| self.value(axis))));
        self.tally_energy(outcome.energy);
        [outcome.gradients[0], sum(offset, fixed.map(|number| number.value))]
    }
}

#[inline(always)]
fn listed(args: ListedArgs) {
    let index = simt::global_index();
    if u64::from(index) >= args.atoms.len() {
        return;
    }
    let places = &args.places;
    let interaction = args.interactions.get(index);
    let lambda = args.path.of_row(&args.context, interaction.component.into());
    let thread = Thread { args: &args, interaction, lambda, is_present: simt::block_index()[1] == 0 };
    let cell = Cell::load(places.cell);
    let slots = args.atoms.get(index).map(|atom| places.slot_of.get(atom));
    let points = slots.map(|slot| places.points.get(slot));
    let links = vector(
        #[inline(always)]
        |link| cell.separation(points[link], points[link + 1]),
    );
    let mut forces = [[0.0; 3]; 4];
    let mut virial = Virial::default();
    if Form(interaction.form.into()) == Form::RESTRAINT {
        let [gradient, arm] = thread.restraint(&cell, points[0]);
        forces[0] = scaled(-1.0, gradient);
        virial = Virial::diagonal(0.5, arm, gradient);
    } else {
        let mut gradients = [[0.0; 3]; 3];
        if Form(interaction.form.into()) == Form::PAIR {
            gradients[0] = thread.pair(links[0]);
        } else {
            let outcome = thread.bonded(links);
            thread.tally_energy(outcome.energy);
            gradients = outcome.gradients;
        }
        unroll!(for link in 0..3 {
            forces[link] = sum(forces[link], gradients[link]);
            forces[link + 1] = difference(forces[link + 1], gradients[link]);
            virial.add(0.5, links[link], gradients[link]);
        });
    }
    if thread.is_present {
        unroll!(for atom in 0..4 {
            places.sums.add_in_any_layout(slots[atom], forces[atom]);
        });
        unroll!(for element in 0..VIRIALS {
            thread.tally(element as u32, virial.0[element].into());
        });
    }
}
