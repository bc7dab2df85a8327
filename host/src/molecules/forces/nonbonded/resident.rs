//! For a simulation, which moves the atoms on the device and decides by itself when lists are renewed.
//!
//! It moves the slots, and copies them back to the atoms before a search or an output.

use kernels_gpu::molecules::dynamics::{THREADS, UNSORT, UnsortArgs};
use kernels_gpu::molecules::nonbonded::ForceArgs;
use kernels_gpu::molecules::nonbonded::layout::{Point, position_of};
use kernels_gpu::molecules::nonbonded::term::tally;
use kernels_gpu::molecules::places::Places;

use super::lattice::Lattice;
use super::{ListBuffers, Nonbonded, Output};
use crate::Result;
use crate::device::{Buffer, Shape, Span};

impl Nonbonded {
    /// By atom: the position, and the charge times the root of Coulomb's constant.
    pub(crate) fn points(&mut self) -> &mut Buffer<Point> {
        &mut self.atoms.points
    }

    /// By atom: the charge times the root of Coulomb's constant.
    pub(crate) fn charges(&self) -> &[f32] {
        &self.forces.potential.charges
    }

    /// The energy of all atoms with themselves: electrostatic, and of dispersion.
    pub(crate) fn self_energies(&self) -> [f64; 2] {
        [self.forces.potential.self_energy, self.forces.potential.dispersion_self_energy]
    }

    /// One atom's share of those.
    pub(crate) fn self_energies_of(&self, atom: usize, atom_type: u32) -> [f64; 2] {
        let potential = &self.forces.potential;
        [
            potential.self_potential * f64::from(potential.charges[atom]).powi(2),
            potential.own_dispersion(atom_type),
        ]
    }

    /// For another kernel that walks the lists with so many threads a cluster: its arguments, and the potential's forms.
    pub(crate) fn walk_with(&self, lanes: u32) -> (ForceArgs, [u32; 2]) {
        (self.forces.args(&self.atoms, &self.lists, lanes), self.forces.potential.observed_forms())
    }

    /// Sets what a unit of force is in fixed point, while no sums are pending.
    pub(crate) fn set_fixed_scale(&mut self, scale: f32) {
        self.forces.potential.fixed_scale = scale;
    }

    /// The sums lie as the last pair kernel left them, so other forces come after that one.
    pub(crate) fn places(&self, cell: Span<Point>) -> Places {
        Places {
            cell,
            slot_of: self.atoms.slot_of.span(),
            points: self.atoms.slot_points.first(self.atoms.atom_of.len()),
            sums: self.forces.sums(&self.atoms),
        }
    }

    /// By slot: its atom, if it has one.
    pub(crate) fn atom_of(&self) -> Span<u32> {
        self.atoms.atom_of.span()
    }

    /// Copies a value from each slot to its atom, after a search.
    pub(crate) fn unsort(&self, from: &Buffer<Point>, to: &Buffer<Point>) -> Result<()> {
        let atom_of = self.atom_of();
        let from = from.span();
        let to = to.span();
        let atoms = self.atoms.points.len() as u64;
        assert!(from.len() >= atom_of.len() && to.len() >= atoms && self.list_builds()[0] > 0);
        let shape = Shape::covering(atom_of.len() as u32, THREADS);
        // SAFETY: a thread a slot, and no two slots hold one atom.
        unsafe { self.atoms.device.launch(&UNSORT, shape, UnsortArgs { atom_of, from, to }) }
    }

    /// Brings [`points`](Self::points) up to the slots.
    pub(crate) fn unsort_points(&self) -> Result<()> {
        self.unsort(&self.atoms.slot_points, &self.atoms.points)
    }

    /// Each image's offset, for a barostat to keep up to date.
    pub(crate) fn offsets(&self) -> Span<Point> {
        self.lists.offsets.span()
    }

    pub(crate) fn box_vectors(&self) -> [[f64; 3]; 3] {
        self.lattice.vectors()
    }

    /// Takes another box, if the cutoff fits in it. A search must follow.
    pub(crate) fn set_box(&mut self, vectors: [[f64; 3]; 3]) -> Result<()> {
        self.lattice = Lattice::new(vectors, self.settings.cutoff)?;
        self.atoms.cell = self.lattice.cell();
        self.moved = true;
        self.lists.offsets.write(0, &self.lattice.offsets())
    }

    /// Gives the atoms their slots, and queues the building of lists with these buffers.
    pub(crate) fn begin_search(&mut self, buffers: ListBuffers) -> Result<()> {
        self.lists.set_margins(self.settings.cutoff, buffers, &self.lattice);
        self.moved = true;
        self.lists.begin_rebuild(&mut self.atoms, &mut self.status)
    }

    /// Makes those lists whole. Returns whether they have moved in memory, which outdates recorded launches.
    pub(crate) fn end_search(&mut self) -> Result<bool> {
        self.lists.end_rebuild(&self.atoms, &mut self.status)?;
        self.moved = false;
        Ok(std::mem::take(&mut self.lists.have_moved))
    }

    /// How far the last search has looked.
    pub(crate) fn search_radius(&self) -> f64 {
        self.lists.radius().into()
    }

    /// Like [`add_forces`](Self::add_forces), but once there is a winner it times nothing, and can be recorded.
    pub(crate) fn add_forces_steadily(&mut self, output: Output) -> Result<()> {
        let tuner = self.tuner(output)?;
        match tuner.is_complete().then(|| tuner.best()) {
            Some(plan) => self.add_forces_by(output, &plan),
            None => self.add_forces(output),
        }
    }

    /// The winner for this output, or else the best guess. It can be recorded too.
    pub(crate) fn add_forces_untimed(&mut self, output: Output) -> Result<()> {
        let plan = self.tuner(output)?.best();
        self.add_forces_by(output, &plan)
    }

    /// Queues the sums of the last tallies to the start of `totals`.
    ///
    /// # Safety
    /// `totals` must come from a live buffer of this device that nothing else is using.
    pub(crate) unsafe fn sum_tallies(&self, totals: Span<f64>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.atoms.device.sum_rows_to(&self.forces.tallies, tally::COUNT, totals) }
    }

    /// The atom nearest to one, among those that it is not excluded from, and their distance.
    pub(crate) fn nearest_partner(&self, atom: usize) -> Result<Option<(usize, f64)>> {
        let points = self.atoms.points.read(self.atoms.points.len())?;
        let is_partner = self.atoms.partners_of(atom)?;
        let position = |atom: usize| position_of(points[atom]).map(f64::from);
        let partners = (0..points.len()).filter(|&other| is_partner[other]);
        let distances = partners.map(|other| (other, self.lattice.distance(position(atom), position(other))));
        Ok(distances.min_by(|a, b| a.1.total_cmp(&b.1)))
    }
}
