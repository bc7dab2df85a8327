//! Pulling as a force term. Its readings wait on the device, so that no step waits for the host.

use bytemuck::{Zeroable, cast_slice};
use kernels_gpu::molecules::alchemy::lambdas::Component;
use kernels_gpu::molecules::dynamics::Step;
use kernels_gpu::molecules::global_state::StepContext;
use kernels_gpu::molecules::places::Places;
use kernels_gpu::molecules::pull::constraints::{CONSTRAIN, ConstraintArgs, MOVES, Move};
use kernels_gpu::molecules::pull::transformation::{TRANSFORM, TransformArgs};
use kernels_gpu::molecules::pull::{
    CENTRES, COORDINATES, CYLINDERS, Centre, Coordinate, Cylinder, FORCES, GROUPS, Group, Member, PullArgs,
    Reading, Share, THREADS, TOTALS, WIDEST_ANGLE, shape,
};
use kernels_gpu::molecules::virial::VIRIALS;
use kernels_gpu::records::Records;

use super::term::{
    Energies, EnergyKind, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};
use crate::device::{Buffer, DeviceKind, Shape, Span};
use crate::error::require;
use crate::{Device, Result};

/// The term's name, under which checkpoints have two [`Centre`]s for each group.
pub const NAME: &str = "pull";

/// How many rows of readings the device keeps. It is a power of two, since steps wrap around.
pub const KEPT_ROWS: u64 = 256;

/// A centre that is of no step.
pub const UNKNOWN: Centre = Centre { step: i64::MIN, position: [0.0; 3] };

pub const TERM: Registration = Registration { feature: Some("pull"), new };

struct Pull {
    device: Device,
    groups: Buffer<Group>,
    members: Buffer<Member>,
    centres: Buffer<f64>,
    coordinates: Buffer<f64>,
    /// The host's copy of those.
    options: Vec<Coordinate>,
    /// Empty if no coordinate has one.
    cylinders: Buffer<f64>,
    group_forces: Buffer<[f32; 4]>,
    shares: Buffer<Share>,
    readings: Buffer<f64>,
    interval: u64,
    /// These three are empty without transformations.
    chain: Buffer<[f64; 2]>,
    nodes: Buffer<f64>,
    tape: Buffer<[f64; 2]>,
    /// These two are empty without constraints.
    moves: Buffer<f64>,
    pushes: Buffer<f64>,
    tolerance: f64,
}

fn words<T>(count: usize) -> usize {
    count * size_of::<T>() / size_of::<f64>()
}

fn new(&Setup { device, system, .. }: &Setup) -> Result<OptionalTerm> {
    let Some(pulling) = &system.pulling else { return Ok(None) };
    let mut members = Vec::new();
    let mut groups = Vec::new();
    for group in &pulling.groups {
        let first = members.len() as u32;
        members.extend_from_slice(&group.members);
        let follows_centre = (pulling.follows_centres && group.members.len() > 1).into();
        groups.push(Group {
            first,
            end: members.len() as u32,
            reference_atom: group.reference_atom,
            follows_centre,
        });
    }
    let mut shares = Vec::new();
    for (coordinate, options) in (0..).zip(&pulling.coordinates) {
        for (place, &group) in (0..).zip(&options.groups) {
            let members = pulling.groups[group as usize].members.iter();
            shares.extend(members.map(|&member| Share { member, coordinate, place }));
        }
    }
    let count = pulling.coordinates.len();
    let has_cylinders = pulling.coordinates.iter().any(|coordinate| coordinate.shape == shape::CYLINDER);
    let cylinders = if has_cylinders { count } else { 0 };
    let has_constraints = pulling.coordinates.iter().any(|coordinate| coordinate.is_constraint != 0);
    Ok(Some(Box::new(Pull {
        chain: device.upload(&vec![[0.0; 2]; if pulling.nodes.is_empty() { 0 } else { count }])?,
        nodes: device.upload(cast_slice(&pulling.nodes))?,
        tape: device.upload(&vec![[0.0; 2]; pulling.nodes.len()])?,
        moves: device.buffer(words::<Move>(if has_constraints { groups.len() } else { 0 }))?,
        pushes: device.buffer(if has_constraints { count } else { 0 })?,
        tolerance: pulling.tolerance,
        device: device.clone(),
        centres: device.upload(cast_slice(&vec![UNKNOWN; 2 * groups.len()]))?,
        groups: device.upload(&groups)?,
        members: device.upload(&members)?,
        coordinates: device.upload(cast_slice(&pulling.coordinates))?,
        options: pulling.coordinates.clone(),
        cylinders: device.buffer(words::<Cylinder>(cylinders))?,
        group_forces: device.buffer(GROUPS * count)?,
        shares: device.upload(&shares)?,
        readings: device.upload(&vec![0.0; words::<Reading>(KEPT_ROWS as usize * count)])?,
        interval: pulling.interval,
    })))
}

impl Pull {
    /// Without lambdas.
    fn args(&self, context: StepContext, places: Places, totals: Option<Span<f64>>) -> PullArgs {
        PullArgs {
            context,
            path: Zeroable::zeroed(),
            places,
            groups: self.groups.span(),
            members: self.members.span(),
            centres: Records::new(self.centres.span()),
            coordinates: Records::new(self.coordinates.span()),
            cylinders: Records::new(self.cylinders.span()),
            group_forces: self.group_forces.span(),
            chain: self.chain.span(),
            shares: self.shares.span(),
            readings: Records::new(self.readings.span()),
            interval: self.interval,
            totals: totals.unwrap_or(Span::zeroed()),
        }
    }

    fn blocks(&self, count: usize) -> Shape {
        Shape::row(count as u32, if self.device.info().kind == DeviceKind::Cpu { 1 } else { THREADS })
    }
}

impl ForceTerm for Pull {
    fn name(&self) -> &'static str {
        NAME
    }

    fn total_count(&self) -> usize {
        TOTALS * self.options.len()
    }

    fn limit(&self) -> Option<&'static str> {
        Some(
            "pulled groups are more than 0.49 of the box apart, a cylinder is empty, or an expression has no value",
        )
    }

    fn fault_at(&self, time: f64) -> Option<String> {
        let fault_of = |(coordinate, number): (&Coordinate, u32)| {
            let reference = coordinate.reference_at(time);
            match coordinate.shape {
                shape::DISTANCE if reference < 0.0 => Some((number, "a negative distance")),
                shape::ANGLE | shape::AXIS_ANGLE if !(0.0..=WIDEST_ANGLE).contains(&reference) => {
                    Some((number, "an angle outside 0 to 180 degrees"))
                }
                _ => None,
            }
        };
        let (number, what) = self.options.iter().zip(1..).find_map(fault_of)?;
        let name = format!("pull-coord{number}");
        Some(format!(
            "the reference of {name} is {what}: change {name}-init or {name}-rate, or end the run earlier"
        ))
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Repeated { start: 0, stride: TOTALS }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let args = PullArgs { path: step.path, ..self.args(step.context, step.places(), step.totals) };
        let each_coordinate = Shape::covering(self.options.len() as u32, THREADS);
        // SAFETY: the caller vouches that each atom has a slot. Each block or thread writes its own group or coordinate,
        // and the forces are added atomically.
        unsafe {
            self.device.launch(&CENTRES, self.blocks(self.groups.len()), args)?;
            if !self.cylinders.is_empty() {
                self.device.launch(&CYLINDERS, self.blocks(self.options.len()), args)?;
            }
            if !self.nodes.is_empty() {
                self.device.launch(&COORDINATES, each_coordinate, args)?;
                let args = TransformArgs {
                    pull: args,
                    nodes: Records::new(self.nodes.span()),
                    tape: self.tape.span(),
                };
                self.device.launch(&TRANSFORM, Shape::row(1, 1), args)?;
            }
            self.device.launch(&COORDINATES, each_coordinate, args)?;
            self.device.launch(&FORCES, Shape::covering(self.shares.len() as u32, THREADS), args)
        }
    }

    fn has_constraints(&self) -> bool {
        !self.moves.is_empty()
    }

    unsafe fn constrain(&self, update: Step, totals: Option<Span<f64>>) -> Result<()> {
        let pull = self.args(update.context, update.atoms.places, totals);
        let moves = Records::new(self.moves.span());
        let args =
            ConstraintArgs { pull, update, moves, pushes: self.pushes.span(), tolerance: self.tolerance };
        // SAFETY: the caller's promise. Each block writes its own group, and then one block moves the atoms.
        unsafe {
            // No forces come before the updates that prepare the start.
            if update.size.kick == 0.0 {
                self.device.launch(&CENTRES, self.blocks(self.groups.len()), pull)?;
            }
            self.device.launch(&MOVES, self.blocks(self.groups.len()), args)?;
            self.device.launch(&CONSTRAIN, self.blocks(1), args)
        }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        if self.options.iter().all(|coordinate| coordinate.is_constraint != 0) {
            return;
        }
        energies.add(
            EnergyKind::Pull,
            "COM Pull En.",
            totals.chunks(TOTALS).map(|totals| totals[VIRIALS]).sum(),
        );
        if let Some(report) = &mut energies.free_energy {
            report.add_linear(
                Component::Restraint,
                totals.chunks(TOTALS).map(|totals| totals[VIRIALS + 1]).sum(),
            );
        }
    }

    fn readings(&self) -> Result<Vec<f64>> {
        self.readings.read(self.readings.len())
    }

    fn save(&self) -> Result<Option<Vec<u8>>> {
        Ok(Some(cast_slice(&self.centres.read(self.centres.len())?).to_vec()))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        require!(
            saved.len() == self.centres.len() * size_of::<f64>(),
            "the checkpoint has other pull groups than the run"
        );
        self.centres.write(0, &bytemuck::pod_collect_to_vec(saved))
    }
}
