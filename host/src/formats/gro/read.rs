//! Reads the frames of a `.gro` file.

use std::fs::File;
use std::path::Path;

use super::{BOX_ORDER, LABEL_WIDTH};
use crate::Result;
use crate::formats::lines::Lines;
use crate::formats::{Fault, Parsed, excerpt, fault, warn_of_later_snapshots};

const FIRST_COLUMN: usize = 4 * LABEL_WIDTH;
const NAME_COLUMN: usize = 2 * LABEL_WIDTH;

/// A box, and the atoms in it. Every number is finite.
#[derive(Debug, Default, PartialEq)]
pub struct Coordinates {
    pub box_vectors: [[f64; 3]; 3],
    pub names: Vec<String>,
    pub positions: Vec<[f64; 3]>,
    /// `None` for an atom whose line has none.
    pub velocities: Vec<Option<[f64; 3]>>,
}

/// The first frame.
pub fn read(path: &Path) -> Result<Coordinates> {
    let parsed = File::open(path).map_err(Fault::from).and_then(|file| parse(Lines::new(file)));
    parsed.map_err(|fault| fault.in_file(path))
}

fn parse(mut lines: Lines<File>) -> Parsed<Coordinates> {
    let coordinates = read_frame(&mut lines)?;
    if read_count(&mut lines).is_ok() {
        warn_of_later_snapshots();
    }
    Ok(coordinates)
}

pub(in crate::formats) fn read_frame(lines: &mut Lines<File>) -> Parsed<Coordinates> {
    let count = read_count(lines)?;
    let mut coordinates = Coordinates::default();
    let mut layout = None;
    for atom in 1..=count {
        let Some((line, text)) = lines.next()? else {
            fault!("the file ends after {} of its {count} atoms: it has been cut short", atom - 1);
        };
        layout = layout.or_else(|| Layout::of(text));
        let Some(Atom { name, position, velocity }) = layout.and_then(|layout| layout.read(text)) else {
            fault!(
                "line {line} should be atom {atom} of {count}, and is {}: a .gro file has 20 columns of names and \
                 numbers, and then x y z and perhaps vx vy vz, in columns of one width",
                excerpt(text)
            );
        };
        coordinates.names.push(name.into());
        coordinates.positions.push(position);
        coordinates.velocities.push(velocity);
    }

    let Some((line, text)) = lines.next()? else { fault!("the box is missing after the {count} atoms") };
    let numbers: Option<Vec<f64>> = text.split_whitespace().map(finite).collect();
    let Some(numbers) = numbers.filter(|numbers| matches!(numbers.len(), 3 | 9)) else {
        fault!(
            "line {line} should be the box, 3 or 9 numbers after the {count} atoms, and is {}",
            excerpt(text)
        );
    };
    for ([row, column], number) in BOX_ORDER.into_iter().zip(numbers) {
        coordinates.box_vectors[row][column] = number;
    }
    Ok(coordinates)
}

/// Passes over the title, which may be blank, or be a number itself.
fn read_count(lines: &mut Lines<File>) -> Parsed<usize> {
    let Some((_, first)) = lines.next()? else { fault!("the file is empty") };
    let first = first.trim().parse();
    let second = lines.peek()?.trim();
    match (second.parse(), first) {
        (Ok(count), _) => lines.next().map(|_| count),
        (_, Ok(count)) => Ok(count),
        _ => fault!("the line after the title should be the number of atoms, and is {}", excerpt(second)),
    }
}

struct Atom<'a> {
    name: &'a str,
    position: [f64; 3],
    velocity: Option<[f64; 3]>,
}

/// The columns of the numbers, which the decimal points of the first atom give.
#[derive(Clone, Copy)]
struct Layout {
    width: usize,
    point: usize,
}

impl Layout {
    fn of(text: &str) -> Option<Self> {
        let mut points = text.get(FIRST_COLUMN..)?.match_indices('.').map(|(column, _)| column);
        let point = points.next()?;
        Some(Self { width: points.next()? - point, point })
    }

    fn read(self, text: &str) -> Option<Atom<'_>> {
        let text = text.trim_end();
        let field = |index: usize| {
            let field = text.get(FIRST_COLUMN + index * self.width..)?.get(..self.width)?;
            // A line that has slipped sideways would lose a sign or a digit.
            let is_in_place = index >= 3 || field.find('.') == Some(self.point);
            finite(field.trim_start()).filter(|_| is_in_place)
        };
        let vector = |first: usize| Some([field(first)?, field(first + 1)?, field(first + 2)?]);
        let velocity = match text.len().checked_sub(FIRST_COLUMN + 3 * self.width)? {
            0 => None,
            rest if rest == 3 * self.width => Some(vector(3)?),
            _ => return None,
        };
        let name = text.get(NAME_COLUMN..NAME_COLUMN + LABEL_WIDTH)?.trim();
        Some(Atom { name, position: vector(0)?, velocity })
    }
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
