//! Sorts the constraints of LINCS into groups that are coupled, and gives each group to a block or to a few lanes.

use std::ops::Range;

use kernels_gpu::molecules::dynamics::THREADS;
use kernels_gpu::molecules::dynamics::lincs::{Batch, Constraint};
use kernels_gpu::molecules::dynamics::star::{ARMS, StarLane};

use super::constraints::FixedDistance;
use super::description::ConstraintOptions;

const UNSEEN: u32 = u32::MAX;

/// The arrays of [`Lincs`](kernels_gpu::molecules::dynamics::lincs::Lincs).
#[derive(Default)]
pub struct Network {
    pub batches: Vec<Batch>,
    pub stars: Vec<StarLane>,
    pub constraints: Vec<Constraint>,
    pub members: Vec<u32>,
    pub incidence_starts: Vec<u32>,
    pub incidences: Vec<u32>,
}

/// The distances as they are given, and where each has gone.
struct Graph<'a> {
    distances: &'a [FixedDistance],
    inverse_masses: &'a [f32],
    /// Each atom with each of its distances, ascending.
    ends: Vec<[u32; 2]>,
    /// By atom, and one more: where its ends start.
    starts: Vec<u32>,
    member_of: Vec<u32>,
    constraint_of: Vec<u32>,
}

impl<'a> Graph<'a> {
    fn new(distances: &'a [FixedDistance], inverse_masses: &'a [f32]) -> Self {
        let mut ends: Vec<[u32; 2]> =
            (0..).zip(distances).flat_map(|(number, (atoms, _))| atoms.map(|atom| [atom, number])).collect();
        ends.sort_unstable();
        let mut starts = vec![0; inverse_masses.len() + 1];
        ends.iter().for_each(|&[atom, _]| starts[atom as usize + 1] += 1);
        (1..starts.len()).for_each(|atom| starts[atom] += starts[atom - 1]);
        let member_of = vec![UNSEEN; inverse_masses.len()];
        Self {
            distances,
            inverse_masses,
            ends,
            starts,
            member_of,
            constraint_of: vec![UNSEEN; distances.len()],
        }
    }

    /// The places of an atom's ends.
    fn places(&self, atom: u32) -> Range<usize> {
        self.starts[atom as usize] as usize..self.starts[atom as usize + 1] as usize
    }

    /// The atoms that are at a fixed distance from this one.
    fn partners(&self, atom: u32) -> impl Iterator<Item = u32> {
        self.ends[self.places(atom)].iter().map(move |&[_, number]| {
            let ([first, second], _) = self.distances[number as usize];
            if first == atom { second } else { first }
        })
    }

    /// Whether it is the centre of a star. Both ends of a lone constraint are.
    fn is_centre(&self, atom: u32) -> bool {
        (1..=ARMS).contains(&self.places(atom).len())
            && self.partners(atom).all(|other| self.places(other).len() == 1)
    }
}

impl Network {
    /// Unless it `may_have_stars`, every group goes into a batch.
    pub fn new(
        distances: Vec<FixedDistance>,
        inverse_masses: &[f32],
        options: ConstraintOptions,
        may_have_stars: bool,
    ) -> Self {
        let mut graph = Graph::new(&distances, inverse_masses);
        let mut network = Self::default();
        let atoms = 0..inverse_masses.len() as u32;
        for root in atoms.clone() {
            let is_in_star =
                || graph.is_centre(root) || graph.partners(root).any(|other| graph.is_centre(other));
            let is_new = graph.member_of[root as usize] == UNSEEN && !graph.places(root).is_empty();
            if is_new && !(may_have_stars && is_in_star()) {
                let [constraint, member] = network.add_group(&mut graph, root);
                network.batch_group(constraint, member, options);
            }
        }
        let [constraint, member] = network.lengths();
        network.batches.push(Batch { constraint, member, sweeps: 0, iterations: 0 });
        for root in atoms {
            if graph.member_of[root as usize] == UNSEEN && graph.is_centre(root) {
                let [constraint, member] = network.add_group(&mut graph, root);
                let constraints = [StarLane::NONE].into_iter().chain(constraint..);
                let members = network.members[member as usize..].iter().zip(constraints);
                network.stars.extend(members.map(|(&atom, constraint)| StarLane { atom, constraint }));
                network.stars.resize(network.stars.len().next_multiple_of(ARMS + 1), StarLane::IDLE);
            }
        }
        network.stars.resize(network.stars.len().next_multiple_of(THREADS as usize), StarLane::IDLE);
        network.incidence_starts.push(network.incidences.len() as u32);
        network
    }

    /// How many constraints and members there are.
    fn lengths(&self) -> [u32; 2] {
        [self.constraints.len(), self.members.len()].map(|len| len as u32)
    }

    /// Adds all that is coupled to `root`, breadth first. Returns its first constraint and its first member.
    fn add_group(&mut self, graph: &mut Graph, root: u32) -> [u32; 2] {
        let first = self.lengths();
        graph.member_of[root as usize] = first[1];
        self.members.push(root);
        while let Some(&atom) = self.members.get(self.incidence_starts.len()) {
            self.incidence_starts.push(self.incidences.len() as u32);
            for place in graph.places(atom) {
                let number = graph.ends[place][1] as usize;
                if graph.constraint_of[number] == UNSEEN {
                    self.add_constraint(graph, number);
                }
                let (atoms, _) = graph.distances[number];
                self.incidences.push(2 * graph.constraint_of[number] + u32::from(atom == atoms[1]));
            }
        }
        first
    }

    fn add_constraint(&mut self, graph: &mut Graph, number: usize) {
        let (atoms, length) = graph.distances[number];
        graph.constraint_of[number] = self.constraints.len() as u32;
        for end in atoms {
            if graph.member_of[end as usize] == UNSEEN {
                graph.member_of[end as usize] = self.members.len() as u32;
                self.members.push(end);
            }
        }
        let mass = atoms.iter().map(|&end| graph.inverse_masses[end as usize]).sum::<f32>().recip();
        let ends = atoms.map(|end| graph.member_of[end as usize]);
        self.constraints.push(Constraint { ends, length: length as f32, mass });
    }

    /// Puts the last group into the last batch if a block then still has a thread for each member, or starts one.
    fn batch_group(&mut self, constraint: u32, member: u32, options: ConstraintOptions) {
        let constraints = self.constraints.len() as u32 - constraint;
        let members = self.members.len() as u32 - member;
        let order = match constraints {
            // A single constraint is met at once.
            1 => 0,
            _ if constraints < members => options.order,
            // Whole corrections overshoot where angles are constrained too, and halves take that much longer.
            _ if options.tolerance.is_some() => {
                self.constraints[constraint as usize..]
                    .iter_mut()
                    .for_each(|constraint| constraint.mass *= 0.5);
                12 * options.order
            }
            // There is a ring, such as a triangle, in which the series converges half as fast.
            _ => 2 * options.order,
        };
        match self.batches.last_mut() {
            Some(batch) if member + members - batch.member <= THREADS => {
                batch.sweeps = batch.sweeps.max(order + 1)
            }
            _ => self.batches.push(Batch {
                constraint,
                member,
                sweeps: order + 1,
                iterations: options.iterations,
            }),
        }
    }
}
