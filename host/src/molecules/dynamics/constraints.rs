//! Divides the atoms among the three ways to move them: as rigid waters, under LINCS, and alone.

use kernels_gpu::molecules::dynamics::lincs::{Batch, Lincs, Rod};
use kernels_gpu::molecules::dynamics::settle::Triangle;
use kernels_gpu::molecules::dynamics::{Role, THREADS};
use kernels_gpu::molecules::nonbonded::layout::Point;

use crate::device::Buffer;
use crate::error::require;
use crate::formats::tpr::{InteractionKind, RunInput};
use crate::{Device, Result};

/// How exactly constraints are solved.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The order of LINCS's series, and its corrections for rotation.
    pub order: u32,
    pub rounds: u32,
    /// Whether waters have SETTLE. It cannot project forces.
    pub settles: bool,
}

/// Two atoms, and the distance that they keep.
type Constraint = ([u32; 2], f64);

pub struct Constraints {
    /// By atom.
    pub roles: Buffer<Role>,
    pub triangles: Buffer<Triangle>,
    batches: Buffer<Batch>,
    rods: Buffer<Rod>,
    members: Buffer<u32>,
    grip_starts: Buffer<u32>,
    grips: Buffer<u32>,
    scratch: [Buffer<Point>; 3],
    warning_cosine_squared: f32,
}

impl Constraints {
    /// An atom whose inverse mass is zero is a virtual site, and is left out.
    pub fn new(
        device: &Device,
        input: &RunInput,
        inverse_masses: &[f32],
        classes: &[u32],
        effort: Effort,
    ) -> Result<Self> {
        let (mut constraints, rigid) = listed_in(input);
        let mut uses = vec![0_u32; inverse_masses.len()];
        let in_waters = rigid.iter().flat_map(|(atoms, _)| atoms);
        for &atom in constraints.iter().flat_map(|(atoms, _)| atoms).chain(in_waters) {
            require!(
                inverse_masses[atom as usize] > 0.0,
                "atom {} is constrained, and has no mass",
                atom + 1
            );
            uses[atom as usize] += 1;
        }

        let role_of = |atom: usize| {
            let is_loner = uses[atom] == 0 && inverse_masses[atom] > 0.0;
            Role { class: classes[atom], ..Role::new(if is_loner { Role::LONER } else { Role::IDLE }) }
        };
        let mut roles = (0..uses.len()).map(role_of).collect::<Vec<_>>();
        let mut triangles = Vec::new();
        for (atoms @ [oxygen, first, second], [arm, base]) in rigid {
            require!(
                base > 0.0 && base < 2.0 * arm,
                "the [ settles ] of atom {} has distances of {arm} and {base}, which make no triangle",
                oxygen + 1
            );
            let weights = atoms.map(|atom| f64::from(inverse_masses[atom as usize]));
            if !effort.settles
                || weights[1] != weights[2]
                || atoms.iter().any(|&atom| uses[atom as usize] > 1)
            {
                constraints.extend([
                    ([oxygen, first], arm),
                    ([oxygen, second], arm),
                    ([first, second], base),
                ]);
                continue;
            }
            let triangle = triangle(arm, base, 1.0 / (2.0 + weights[1] / weights[0]));
            if triangles.last() != Some(&triangle) {
                triangles.push(triangle);
            }
            let role = &mut roles[oxygen as usize];
            role.shape = triangles.len() as u32 - 1;
            role.hydrogens = [first, second];
        }

        let Network { batches, rods, members, grip_starts, grips } =
            Network::new(constraints, inverse_masses, effort);
        Ok(Self {
            roles: device.upload(&roles)?,
            triangles: device.upload(&triangles)?,
            scratch: [device.buffer(members.len())?, device.buffer(rods.len())?, device.buffer(rods.len())?],
            batches: device.upload(&batches)?,
            rods: device.upload(&rods)?,
            members: device.upload(&members)?,
            grip_starts: device.upload(&grip_starts)?,
            grips: device.upload(&grips)?,
            warning_cosine_squared: input.parameters.lincs_warnangle.to_radians().cos().powi(2) as f32,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty() && self.rods.is_empty()
    }

    pub fn batch_count(&self) -> u32 {
        self.batches.len() as u32 - 1
    }

    pub fn lincs(&self, projects: bool) -> Lincs {
        let [moves, axes, pulls] = self.scratch.each_ref().map(Buffer::span);
        Lincs {
            batches: self.batches.span(),
            rods: self.rods.span(),
            members: self.members.span(),
            grip_starts: self.grip_starts.span(),
            grips: self.grips.span(),
            moves,
            axes,
            pulls,
            warning_cosine_squared: self.warning_cosine_squared,
            projects: projects.into(),
        }
    }
}

/// A rigid water's atoms, and its distances from oxygen to hydrogen and between the hydrogens.
type Water = ([u32; 3], [f64; 2]);

fn listed_in(input: &RunInput) -> (Vec<Constraint>, Vec<Water>) {
    let topology = &input.topology;
    let mut constraints = Vec::new();
    let mut waters = Vec::new();
    let in_molecules = topology.molecules().map(|(first, molecule)| (first, &molecule.interactions));
    for (first, lists) in in_molecules.chain([(0, &topology.intermolecular_interactions)]) {
        for list in lists {
            let entries =
                list.iter().map(|(index, atoms)| (&topology.force_field.types[index].values, atoms));
            match list.kind() {
                InteractionKind::Constraint | InteractionKind::UnconnectedConstraint => {
                    constraints.extend(
                        entries.map(|(values, atoms)| ([first + atoms[0], first + atoms[1]], values[0])),
                    );
                }
                InteractionKind::Settle => waters.extend(entries.map(|(values, atoms)| {
                    ([0, 1, 2].map(|which| first + atoms[which]), [values[0], values[1]])
                })),
                _ => {}
            }
        }
    }
    (constraints, waters)
}

fn triangle(arm: f64, base: f64, hydrogen_part: f64) -> Triangle {
    let height = (arm * arm - 0.25 * base * base).sqrt();
    let above = 2.0 * hydrogen_part * height;
    let [above, below, half_base, hydrogen_part] =
        [above, height - above, 0.5 * base, hydrogen_part].map(|value| value as f32);
    Triangle { above, below, half_base, hydrogen_part }
}

/// The arrays of [`Lincs`].
#[derive(Default)]
struct Network {
    batches: Vec<Batch>,
    rods: Vec<Rod>,
    members: Vec<u32>,
    grip_starts: Vec<u32>,
    grips: Vec<u32>,
}

impl Network {
    fn new(constraints: Vec<Constraint>, inverse_masses: &[f32], effort: Effort) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let mut ends: Vec<[u32; 2]> = (0..)
            .zip(&constraints)
            .flat_map(|(number, (atoms, _))| atoms.map(|atom| [atom, number]))
            .collect();
        ends.sort_unstable();
        let constraints_of = |atom: u32| {
            let start = ends.partition_point(|end| end[0] < atom);
            ends[start..].iter().take_while(move |end| end[0] == atom).map(|end| end[1] as usize)
        };
        let mut member_of = vec![UNSEEN; inverse_masses.len()];
        let mut rod_of = vec![UNSEEN; constraints.len()];

        let mut network = Self::default();
        for &[root, _] in &ends {
            if member_of[root as usize] != UNSEEN {
                continue;
            }
            // One group of coupled constraints, breadth first.
            let [first_rod, first_member] = [network.rods.len(), network.members.len()].map(|len| len as u32);
            member_of[root as usize] = first_member;
            network.members.push(root);
            while let Some(&atom) = network.members.get(network.grip_starts.len()) {
                network.grip_starts.push(network.grips.len() as u32);
                for number in constraints_of(atom) {
                    let (atoms, length) = constraints[number];
                    if rod_of[number] == UNSEEN {
                        rod_of[number] = network.rods.len() as u32;
                        for end in atoms {
                            if member_of[end as usize] == UNSEEN {
                                member_of[end as usize] = network.members.len() as u32;
                                network.members.push(end);
                            }
                        }
                        let mass = atoms.iter().map(|&end| inverse_masses[end as usize]).sum::<f32>().recip();
                        network.rods.push(Rod {
                            ends: atoms.map(|end| member_of[end as usize]),
                            length: length as f32,
                            mass,
                        });
                    }
                    network.grips.push(2 * rod_of[number] + u32::from(atom == atoms[1]));
                }
            }
            network.batch_group(first_rod, first_member, effort);
        }
        network.grip_starts.push(network.grips.len() as u32);
        let [rod, member] = [network.rods.len(), network.members.len()].map(|len| len as u32);
        network.batches.push(Batch { rod, member, sweeps: 0, rounds: 0 });
        network
    }

    /// Puts the last group into the last batch if a block then still has a thread for each member, or starts one.
    fn batch_group(&mut self, rod: u32, member: u32, effort: Effort) {
        let rods = self.rods.len() as u32 - rod;
        let members = self.members.len() as u32 - member;
        let order = match rods {
            // A single constraint is met at once.
            1 => 0,
            _ if rods < members => effort.order,
            // There is a ring, such as a triangle, in which the series converges half as fast.
            _ => 2 * effort.order,
        };
        match self.batches.last_mut() {
            Some(batch) if member + members - batch.member <= THREADS => {
                batch.sweeps = batch.sweeps.max(order + 1)
            }
            _ => self.batches.push(Batch { rod, member, sweeps: order + 1, rounds: effort.rounds }),
        }
    }
}
