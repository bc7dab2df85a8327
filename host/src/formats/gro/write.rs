//! Writes a `.gro` file with the names and numbers that `gmx mdrun` would give it.

use std::io::{self, Write};
use std::path::Path;

use super::{BOX_ORDER, LABEL_WIDTH};
use crate::Result;
use crate::formats::tpr::Topology;
use crate::formats::{Frame, OutputFile};
use crate::molecules::system::topology::{ResidueNumbering, in_five_columns};

const USUAL_WIDTH: usize = 8;
const POSITION_DECIMALS: usize = 3;
const VELOCITY_DECIMALS: usize = 4;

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
        let mut numbering = ResidueNumbering::of(topology);
        for (first, molecule) in topology.molecules() {
            let renumbered = numbering.advance(molecule, 1);
            for (index, atom) in (first as usize..).zip(&molecule.atoms) {
                let residue = &molecule.residues[atom.residue as usize];
                let [(residue_name, after), (name, before)] =
                    [&residue.name, &atom.name].map(|name| fitted(name));
                let numbers =
                    [renumbered.unwrap_or(residue.number.into()), index as i64 + 1].map(in_five_columns);
                write!(
                    file,
                    "{:5}{residue_name}{:gap$}{name}{:5}",
                    numbers[0],
                    "",
                    numbers[1],
                    gap = after + before
                )?;
                write_vector(file, frame.positions.get(index), width, POSITION_DECIMALS)?;
                write_vector(file, frame.velocities.get(index), width, VELOCITY_DECIMALS)?;
                writeln!(file)?;
            }
        }
        let cell = BOX_ORDER.map(|[row, column]| frame.box_vectors[row][column]);
        let count = if cell[3..].iter().all(|&tilt| tilt == 0.0) { 3 } else { cell.len() };
        cell[..count].iter().try_for_each(|length| write!(file, " {length:9.5}"))?;
        writeln!(file)
    })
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
