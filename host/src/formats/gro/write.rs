//! Writes a `.gro` file with the names and numbers that `gmx mdrun` would give it.

use std::io::{self, Write};
use std::path::Path;

use super::{BOX_ORDER, LABEL_WIDTH};
use crate::Result;
use crate::device::threads;
use crate::formats::tpr::Topology;
use crate::formats::{Frame, OutputFile};
use crate::molecules::system::topology::{ResidueNumbering, in_five_columns};

const USUAL_WIDTH: usize = 8;
const POSITION_DECIMALS: usize = 3;
const VELOCITY_DECIMALS: usize = 4;

/// The lines that one thread formats, and how many such parts are held at once.
const ATOMS_A_TASK: usize = 2048;
const TASKS: usize = 64;

/// Writes the frame's box, positions and any velocities.
pub fn write(path: &Path, topology: &Topology, frame: &Frame) -> Result<()> {
    write_to(OutputFile::open(path)?, topology, frame)
}

pub(crate) fn write_to(output: OutputFile, topology: &Topology, frame: &Frame) -> Result<()> {
    // Readers take the width from the first line, so a number that needs more widens all.
    let width =
        width_for(frame.positions, POSITION_DECIMALS).max(width_for(frame.velocities, VELOCITY_DECIMALS));
    output.write(|file| {
        writeln!(file, "{}\n{:5}", topology.name.replace(char::is_control, " "), frame.positions.len())?;
        let mut labels = labels_of(topology).peekable();
        while labels.peek().is_some() {
            let some = Vec::from_iter(labels.by_ref().take(TASKS * ATOMS_A_TASK));
            for text in threads::map(some.chunks(ATOMS_A_TASK), |labels| lines_of(labels, frame, width)) {
                file.write_all(&text?)?;
            }
        }
        let cell = BOX_ORDER.map(|[row, column]| frame.box_vectors[row][column]);
        let count = if cell[3..].iter().all(|&tilt| tilt == 0.0) { 3 } else { cell.len() };
        cell[..count].iter().try_for_each(|length| write!(file, " {length:9.5}"))?;
        writeln!(file)
    })
}

/// What a line says before its numbers.
struct Label<'a> {
    /// Of the atom, from 0.
    index: usize,
    residue_number: i64,
    residue_name: &'a str,
    name: &'a str,
}

fn labels_of(topology: &Topology) -> impl Iterator<Item = Label<'_>> {
    let mut numbering = ResidueNumbering::of(topology);
    topology.molecules().flat_map(move |(first, molecule)| {
        let renumbered = numbering.advance(molecule, 1);
        (first as usize..).zip(&molecule.atoms).map(move |(index, atom)| {
            let residue = &molecule.residues[atom.residue as usize];
            let residue_number = renumbered.unwrap_or(residue.number.into());
            Label { index, residue_number, residue_name: &residue.name, name: &atom.name }
        })
    })
}

fn lines_of(labels: &[Label], frame: &Frame, width: usize) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    for &Label { index, residue_number, residue_name, name } in labels {
        let [(residue_name, after), (name, before)] = [residue_name, name].map(fitted);
        let [residue, atom] = [residue_number, index as i64 + 1].map(in_five_columns);
        write!(text, "{residue:5}{residue_name}{:gap$}{name}{atom:5}", "", gap = after + before)?;
        write_vector(&mut text, frame.positions.get(index), width, POSITION_DECIMALS)?;
        write_vector(&mut text, frame.velocities.get(index), width, VELOCITY_DECIMALS)?;
        writeln!(text)?;
    }
    Ok(text)
}

fn write_vector(
    file: &mut impl Write,
    vector: Option<&[f32; 3]>,
    width: usize,
    decimals: usize,
) -> io::Result<()> {
    vector.into_iter().flatten().try_for_each(|value| write!(file, "{value:width$.decimals$}"))
}

fn width_for(vectors: &[[f32; 3]], decimals: usize) -> usize {
    let ends = vectors.as_flattened().iter().fold([0.0_f32; 2], |[low, high], &x| [low.min(x), high.max(x)]);
    ends.iter().fold(USUAL_WIDTH, |width, end| format!("{end:.decimals$}").len().max(width))
}

/// As much of a name as has room, and the bytes that it leaves.
fn fitted(name: &str) -> (&str, usize) {
    let end = name.floor_char_boundary(LABEL_WIDTH);
    (&name[..end], LABEL_WIDTH - end)
}
