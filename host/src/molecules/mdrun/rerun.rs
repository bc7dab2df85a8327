//! The energies and the forces of each frame of a trajectory.

use std::path::Path;

use super::bias::add_plumed;
use super::columns::Columns;
use super::files::{Beginning, Due, Files};
use super::log_text;
use super::names::Options;
use crate::error::require;
use crate::formats::tpr::RunInput;
use crate::formats::{Trajectory, single};
use crate::molecules::dynamics::{Observation, Term};
use crate::molecules::forces::{ForceField, Potentials, Put};
use crate::molecules::run::pull_tables::PullTables;
use crate::molecules::run::{Outputs, Timetable};
use crate::molecules::system::MolecularSystem;
use crate::{Device, Error, Result};

/// Returns the number of frames. Virtual sites stay where the frames have them, unless it `places_sites`.
pub fn rerun(
    device: &Device,
    input: &RunInput,
    frames: &Path,
    places_sites: bool,
    options: &Options,
) -> Result<u64> {
    let Options { names, most_backups, .. } = options;
    let system = MolecularSystem::of(input)?;
    if PullTables::of(input, 0).is_some() {
        log::warn!("a rerun has the energy of pulling, but writes neither pullx.xvg nor pullf.xvg");
    }
    let mut trajectory = Trajectory::open(frames, input.positions.len())?;
    let mut next = trajectory.next()?;
    require!(next.is_some(), "{} has no frame with positions", frames.display());
    let timetable = Timetable::of(&input.parameters);
    let without_velocities =
        |outputs| Outputs { energies: true, velocities: false, dhdl: timetable.ever().dhdl, ..outputs };
    let ever = without_velocities(timetable.ever());
    let real = frames.canonicalize().ok();
    let written = [ever.has_trr().then_some(&names.trr), ever.compressed.then_some(&names.xtc)];
    require!(
        most_backups.is_some() || written.into_iter().flatten().all(|path| path.canonicalize().ok() != real),
        "{} is both read and written: name another output",
        frames.display()
    );

    let mut further_terms = Vec::new();
    add_plumed(device, input, options, false, &mut further_terms)?;
    let mut field = ForceField::new(device, &system, options.deterministic, further_terms)?;
    let mut terms = Vec::new();
    list(&field.blank_potentials(), &mut |name, unit, _| terms.push(Term { name: name.into(), unit }));
    let first = input.parameters.init_step;
    let beginning = Beginning::Afresh { most_backups: *most_backups };
    let mut files =
        Files::open(names, input, ever, Default::default(), Columns::plain(terms), beginning, first)?;
    files.say(&log_text::opening(&options.command_line, device, input, first))?;
    let mut count = 0;
    while let Some(frame) = next {
        let step = frame.step.unwrap_or(first + count as i64);
        let time = frame.time.unwrap_or(system.clock.time_at(step));
        let in_frame =
            |error| Error::File { path: frames.into(), reason: format!("frame {}: {error}", count + 1) };
        let (potentials, forces) = field
            .evaluate_at(step, time, frame.box_vectors, &frame.positions, places_sites)
            .map_err(in_frame)?;
        let mut energies = Vec::new();
        list(&potentials, &mut |_, _, value| energies.push(value));
        let observation = Observation {
            step,
            time,
            box_vectors: frame.box_vectors,
            energies,
            free_energy: potentials.free_energy,
            positions: frame.positions,
            forces: single(&forces),
            ..Observation::default()
        };
        files.add(
            observation,
            Due { outputs: without_velocities(timetable.at(step)), is_logged: true, is_summed: true },
        )?;
        count += 1;
        next = trajectory.next()?;
    }
    files.say_averages()?;
    files.say(log_text::FINISHED)?;
    files.sync().map(|()| count)
}

fn list(potentials: &Potentials, put: Put) {
    potentials.list_energies(put);
    potentials.list_slopes(put);
    potentials.list_observables(put);
}
