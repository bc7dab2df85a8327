//! Divides the atoms among the three ways to move them: as rigid waters, under LINCS, and alone.

use kernels_gpu::molecules::dynamics::frozen::IMMOBILE;
use kernels_gpu::molecules::dynamics::lincs::{Batch, Constraint, Lincs};
use kernels_gpu::molecules::dynamics::settle::Triangle;
use kernels_gpu::molecules::dynamics::star::{StarLane, Stars};
use kernels_gpu::molecules::dynamics::{Role, THREADS};
use kernels_gpu::molecules::nonbonded::layout::Point;

use super::description::ConstraintOptions;
use super::network::Network;
use crate::device::{Buffer, DeviceKind};
use crate::error::require;
use crate::molecules::system::topology::{InteractionKind, Topology};
use crate::{Device, Result};

/// A constraint that is off by this part of its length has not been solved, whatever the options.
const FAILED: f64 = 0.25;

/// In u, with the mass that a topology may have moved to it.
const HEAVIEST_HYDROGEN: f32 = 5.0;

/// Two atoms, and the distance that they keep.
pub type FixedDistance = ([u32; 2], f64);

pub struct Constraints {
    /// By atom.
    pub roles: Buffer<Role>,
    /// How many of those are not idle.
    pub movers: usize,
    pub triangles: Buffer<Triangle>,
    batches: Buffer<Batch>,
    stars: Buffer<StarLane>,
    constraints: Buffer<Constraint>,
    members: Buffer<u32>,
    incidence_starts: Buffer<u32>,
    incidences: Buffer<u32>,
    /// The constraints that no step has to solve, since their atoms cannot move.
    pub among_immobile: Vec<FixedDistance>,
    /// By member. Empty where every constraint has a light atom, whose rounding moves little momentum.
    pub remainders: Buffer<Point>,
    /// By constraint: the derivative of its length by lambda. Empty if none has one.
    pub length_slopes: Buffer<f32>,
    scratch: [Buffer<Point>; 3],
    options: ConstraintOptions,
}

impl Constraints {
    /// An atom whose inverse mass is zero is a virtual site, and is left out.
    pub fn new(
        device: &Device,
        topology: &Topology,
        inverse_masses: &[f32],
        classes: &[u32],
        options: ConstraintOptions,
    ) -> Result<Self> {
        let (mut distances, mut rigid) = listed_in(topology);
        let is_immobile = |atom: &u32| inverse_masses[*atom as usize] == IMMOBILE;
        distances.extend(rigid.extract_if(.., |(atoms, _)| atoms.iter().any(is_immobile)).flat_map(sides_of));
        let among_immobile = distances.extract_if(.., |(atoms, _)| atoms.iter().all(is_immobile)).collect();
        let mut uses = vec![0_u32; inverse_masses.len()];
        let in_waters = rigid.iter().flat_map(|(atoms, _)| atoms);
        for &atom in distances.iter().flat_map(|(atoms, _)| atoms).chain(in_waters) {
            require!(
                inverse_masses[atom as usize] > 0.0,
                "atom {} is constrained, and has no mass",
                atom + 1
            );
            uses[atom as usize] += 1;
        }

        let role_of = |atom: usize| {
            let is_unconstrained = uses[atom] == 0 && inverse_masses[atom] > 0.0;
            Role {
                class: classes[atom],
                ..Role::new(if is_unconstrained { Role::UNCONSTRAINED } else { Role::IDLE })
            }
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
            if weights[1] != weights[2] || atoms.iter().any(|&atom| uses[atom as usize] > 1) {
                distances.extend(sides_of((atoms, [arm, base])));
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

        let is_heavy = |atom: &u32| inverse_masses[*atom as usize] < HEAVIEST_HYDROGEN.recip();
        let keeps_remainders = distances.iter().any(|(atoms, _)| atoms.iter().all(is_heavy));
        // The lanes of a star keep no remainders, and their shuffles would be slow on the CPU.
        let may_have_stars = !keeps_remainders && device.info().kind != DeviceKind::Cpu;
        let Network { batches, stars, constraints, members, incidence_starts, incidences } =
            Network::new(distances, inverse_masses, options, may_have_stars);
        Ok(Self {
            roles: device.upload(&roles)?,
            movers: roles.iter().filter(|role| role.shape != Role::IDLE).count(),
            triangles: device.upload(&triangles)?,
            among_immobile,
            remainders: device.upload(&vec![[0.0; 4]; if keeps_remainders { members.len() } else { 0 }])?,
            length_slopes: device.buffer(0)?,
            scratch: [
                device.buffer(members.len())?,
                device.buffer(constraints.len())?,
                device.buffer(constraints.len())?,
            ],
            batches: device.upload(&batches)?,
            stars: device.upload(&stars)?,
            constraints: device.upload(&constraints)?,
            members: device.upload(&members)?,
            incidence_starts: device.upload(&incidence_starts)?,
            incidences: device.upload(&incidences)?,
            options,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty() && self.constraints.is_empty()
    }

    /// The part of its length by which no step may leave a constraint off, if there is such a demand.
    pub fn tolerance(&self) -> Option<f64> {
        self.options.tolerance
    }

    /// Waits for the device, and returns each constraint of LINCS, after its atoms.
    pub fn coupled(&self) -> Result<Vec<([u32; 2], Constraint)>> {
        let members = self.members.read(self.members.len())?;
        let with_atoms =
            |constraint: Constraint| (constraint.ends.map(|end| members[end as usize]), constraint);
        Ok(self.constraints.read(self.constraints.len())?.into_iter().map(with_atoms).collect())
    }

    /// The blocks of the update that solve LINCS.
    pub fn blocks(&self) -> u32 {
        self.batches.len() as u32 - 1 + self.stars.len() as u32 / THREADS
    }

    /// Only a launch that `is_strict` must meet any tolerance.
    pub fn lincs(&self, is_strict: bool) -> Lincs {
        let allowed =
            self.options.tolerance.filter(|_| is_strict).map_or(FAILED, |tolerance| tolerance.min(FAILED));
        let [moves, axes, corrections] = self.scratch.each_ref().map(Buffer::span);
        Lincs {
            batches: self.batches.span(),
            stars: Stars {
                lanes: self.stars.span(),
                sweeps: self.options.order + 1,
                iterations: self.options.iterations,
            },
            constraints: self.constraints.span(),
            members: self.members.span(),
            incidence_starts: self.incidence_starts.span(),
            incidences: self.incidences.span(),
            remainders: self.remainders.span(),
            length_slopes: self.length_slopes.span(),
            moves,
            axes,
            corrections,
            warning_cosine_squared: self.options.warning_angle.to_radians().cos().powi(2) as f32,
            allowed_squares: [1.0 - allowed, 1.0 + allowed].map(|part| (part * part) as f32),
            padding: 0,
        }
    }
}

/// A rigid water's atoms, and its distances from oxygen to hydrogen and between the hydrogens.
type Water = ([u32; 3], [f64; 2]);

fn sides_of(([oxygen, first, second], [arm, base]): Water) -> [FixedDistance; 3] {
    [([oxygen, first], arm), ([oxygen, second], arm), ([first, second], base)]
}

fn listed_in(topology: &Topology) -> (Vec<FixedDistance>, Vec<Water>) {
    let mut distances = Vec::new();
    let mut waters = Vec::new();
    for (first, list) in topology.all_lists() {
        let entries = list.iter().map(|(index, atoms)| (&topology.force_field.types[index].values, atoms));
        match list.kind() {
            InteractionKind::Constraint | InteractionKind::UnconnectedConstraint => {
                distances
                    .extend(entries.map(|(values, atoms)| ([first + atoms[0], first + atoms[1]], values[0])));
            }
            InteractionKind::Settle => waters.extend(entries.map(|(values, atoms)| {
                ([0, 1, 2].map(|which| first + atoms[which]), [values[0], values[1]])
            })),
            _ => {}
        }
    }
    (distances, waters)
}

fn triangle(arm: f64, base: f64, hydrogen_part: f64) -> Triangle {
    let height = (arm * arm - 0.25 * base * base).sqrt();
    let above = 2.0 * hydrogen_part * height;
    let [above, below, half_base, hydrogen_part] =
        [above, height - above, 0.5 * base, hydrogen_part].map(|value| value as f32);
    Triangle { above, below, half_base, hydrogen_part }
}
