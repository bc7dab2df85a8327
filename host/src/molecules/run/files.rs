//! The files of a molecular run, and how much of each a checkpoint counts.

use std::io::Write;

use serde::{Deserialize, Serialize};

use super::dhdl::DhdlTable;
use super::pull_tables::{Headers, Texts};
use super::table;
use super::timetable::Outputs;
use crate::Result;
use crate::error::require;
use crate::formats::tpr::RunInput;
use crate::formats::{Frame, edr, gro, single, trr, xtc};
use crate::molecules::dynamics::{Observation, Term};
use crate::run::{Folder, Journal, Mark};

const XTC: &str = "traj.xtc";
const TRR: &str = "traj.trr";
pub const CSV: &str = "energy.csv";
const EDR: &str = "energy.edr";
pub const PLOT: &str = "energy.svg";
pub const FINAL_GRO: &str = "final.gro";
const FINAL_TRR: &str = "final.trr";

const PULL: [&str; 2] = ["pullx.xvg", "pullf.xvg"];

const DHDL: &str = "dhdl.xvg";
const JOURNALS: [&str; 7] = [XTC, TRR, CSV, EDR, DHDL, PULL[0], PULL[1]];

pub fn is_output(name: &str) -> bool {
    JOURNALS.contains(&name) || [PLOT, FINAL_GRO, FINAL_TRR].contains(&name)
}

/// What has been written. Names here are part of the checkpoint's format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Records {
    xtc: Mark,
    trr: Mark,
    csv: Mark,
    edr: Mark,
    #[serde(default)]
    pull: [Mark; 2],
    #[serde(default)]
    dhdl: Mark,
    /// The columns of the energy files.
    terms: Vec<String>,
    /// The step of their latest frame.
    energy_step: Option<i64>,
}

impl Records {
    /// Checks that the folder is as it was left, and that its files can take these terms. It changes no file.
    /// Returns which of the terms they take, since files that an earlier release began may lack some.
    /// New files leave out those that are `unwanted`.
    pub fn adopt(&mut self, folder: &Folder, terms: &[Term], unwanted: &[&str]) -> Result<Vec<usize>> {
        let marks = [&mut self.xtc, &mut self.trr, &mut self.csv, &mut self.edr, &mut self.dhdl]
            .into_iter()
            .chain(&mut self.pull);
        for (mark, name) in marks.zip(JOURNALS) {
            *mark = mark.found_in(&folder.file(name))?;
        }
        if [self.csv, self.edr] == [Mark::default(); 2] {
            let names = terms.iter().map(|term| term.name.clone());
            self.terms = names.filter(|name| !unwanted.contains(&name.as_str())).collect();
        }
        let mut rest = 0..terms.len();
        let columns: Vec<usize> =
            self.terms.iter().map_while(|name| rest.find(|&column| terms[column].name == *name)).collect();
        require!(
            columns.len() == self.terms.len(),
            "{CSV} and {EDR} have other terms than the run has now: move them away to start new ones"
        );
        Ok(columns)
    }
}

/// What goes into the compressed trajectory.
pub struct Compression {
    /// `None` if every atom does.
    atoms: Option<Vec<usize>>,
    precision: f32,
}

impl Compression {
    pub fn of(input: &RunInput) -> Self {
        let grouping = &input.topology.groups.compressed_output;
        let count = input.positions.len();
        let atoms: Vec<usize> = (0..count).filter(|&atom| grouping.group_of(atom) == Some(0)).collect();
        let precision = input.parameters.output.compressed_x_precision as f32;
        Self { atoms: (atoms.len() < count).then_some(atoms), precision }
    }

    /// Refuses now a precision that would fail once the atoms have spread over the box, and a little beyond.
    pub fn check(&self, input: &RunInput) -> Result<()> {
        let corner = |share: f64| {
            [0, 1, 2].map(|axis| share * input.box_vectors.iter().map(|row| row[axis].abs()).sum::<f64>())
        };
        let mut positions = self.select(single(&input.positions));
        positions.extend(single(&[corner(-0.1), corner(1.1)]));
        xtc::check(&positions, self.precision)
    }

    /// A frame of the xtc file, from one without atoms and the positions of all.
    pub fn encode(&self, bare: Frame, positions: Vec<[f32; 3]>) -> Result<Vec<u8>> {
        xtc::encode(&Frame { positions: &self.select(positions), ..bare }, self.precision)
    }

    fn select(&self, positions: Vec<[f32; 3]>) -> Vec<[f32; 3]> {
        match &self.atoms {
            Some(atoms) => atoms.iter().map(|&atom| positions[atom]).collect(),
            None => positions,
        }
    }
}

/// A frame of the trr file, with those of an observation's arrays that are due.
pub fn encode_trr(observation: &Observation, outputs: Outputs) -> Vec<u8> {
    let Observation { step, time, box_vectors, ref positions, ref velocities, ref forces, .. } = *observation;
    let [positions, velocities, forces] =
        [(outputs.positions, positions), (outputs.velocities, velocities), (outputs.forces, forces)]
            .map(|(is_due, array)| if is_due { &array[..] } else { &[] });
    trr::encode(&Frame { step, time, box_vectors, positions, velocities, forces })
}

/// The positions of a run's last frame, with molecules made whole unless they are periodic.
pub fn final_positions(input: &RunInput, frame: &Frame) -> Vec<[f32; 3]> {
    let mut positions = frame.positions.to_vec();
    if !input.parameters.periodic_molecules {
        input.topology.make_whole(&frame.box_vectors, &mut positions);
    }
    positions
}

/// The files that grow frame by frame.
pub struct Journals {
    records: Records,
    xtc: Option<Journal>,
    trr: Option<Journal>,
    csv: Journal,
    edr: Journal,
    pull: [Option<Journal>; 2],
    dhdl: Option<(DhdlTable, Journal)>,
    compression: Compression,
    dt: f64,
}

impl Journals {
    /// Drops every output that `records` does not count.
    pub fn open(
        folder: &Folder,
        input: &RunInput,
        terms: &[Term],
        ever: Outputs,
        pull_headers: Headers,
        records: Records,
    ) -> Result<Self> {
        folder.keep_only(|name| JOURNALS.contains(&name))?;
        let open = |name, mark, header: &[u8]| Journal::open(folder.file(name), mark, header);
        let [values, forces] = [0, 1].map(|table| {
            pull_headers[table]
                .as_ref()
                .map(|header| open(PULL[table], records.pull[table], header.as_bytes()))
        });
        let dhdl = DhdlTable::of(input, terms)
            .map(|table| open(DHDL, records.dhdl, table.header().as_bytes()).map(|file| (table, file)));
        Ok(Self {
            dhdl: dhdl.transpose()?,
            pull: [values.transpose()?, forces.transpose()?],
            xtc: ever.compressed.then(|| open(XTC, records.xtc, &[])).transpose()?,
            trr: ever.has_trr().then(|| open(TRR, records.trr, &[])).transpose()?,
            csv: open(CSV, records.csv, table::header(terms).as_bytes())?,
            edr: open(
                EDR,
                records.edr,
                &edr::header(terms.iter().map(|term| [term.name.as_str(), term.unit])),
            )?,
            records,
            compression: Compression::of(input),
            dt: input.parameters.dt,
        })
    }

    pub fn add(&mut self, observation: Observation, outputs: Outputs, is_last: bool) -> Result<()> {
        let Observation { step, time, box_vectors, ref energies, .. } = observation;
        let bare = Frame { step, time, box_vectors, ..Frame::default() };
        if outputs.energies {
            self.csv.append(table::row(step, time, energies).as_bytes())?;
            let interval = self.records.energy_step.replace(step).map_or(1, |earlier| step - earlier);
            // `grompp -t final.trr -e energy.edr` wants the very time of the .trr file, which has fewer digits.
            let time = if is_last { f64::from(time as f32) } else { time };
            self.edr.append(&edr::encode(&edr::Frame {
                step,
                time,
                interval,
                dt: self.dt,
                values: energies,
            }))?;
        }
        if let Some((table, file)) = self.dhdl.as_mut().filter(|_| outputs.dhdl) {
            file.append(table.row(&observation).as_bytes())?;
        }
        if let Some(file) = self.trr.as_mut().filter(|_| outputs.has_trr()) {
            file.append(&encode_trr(&observation, outputs))?;
        }
        if let Some(file) = self.xtc.as_mut().filter(|_| outputs.compressed) {
            file.append(&self.compression.encode(bare, observation.positions)?)?;
        }
        Ok(())
    }

    pub fn add_pull_rows(&mut self, texts: Texts) -> Result<()> {
        let mut tables = self.pull.iter_mut().zip(texts);
        tables.try_for_each(|(table, text)| {
            table.as_mut().map_or(Ok(()), |table| table.append(text.as_bytes()))
        })
    }

    /// Brings everything so far to the disk, and returns what a checkpoint is to hold.
    pub fn settle(&self) -> Result<Records> {
        let mark = |journal: &Option<Journal>| journal.as_ref().map_or(Ok(Mark::default()), Journal::mark);
        let xtc = mark(&self.xtc)?;
        let trr = mark(&self.trr)?;
        let csv = self.csv.mark()?;
        let edr = self.edr.mark()?;
        let pull = [mark(&self.pull[0])?, mark(&self.pull[1])?];
        let dhdl = self.dhdl.as_ref().map_or(Ok(Mark::default()), |(_, file)| file.mark())?;
        Ok(Records { xtc, trr, csv, edr, pull, dhdl, ..self.records.clone() })
    }
}

/// Writes the state at the end, with its molecules made whole.
pub fn write_final(folder: &Folder, input: &RunInput, frame: Frame) -> Result<()> {
    let positions = final_positions(input, &frame);
    let frame = Frame { positions: &positions, ..frame };
    folder.create(FINAL_TRR)?.write(|file| file.write_all(&trr::encode(&frame)))?;
    gro::write_to(folder.create(FINAL_GRO)?, &input.topology, &frame)
}
