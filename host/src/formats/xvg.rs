//! Grace's tables. Those that are written have a time in each row. Those that are read are of tabulated bonds, angles and
//! dihedrals: rows of a length or an angle, the curve and minus its slope.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::tpr::RunInput;
use super::{Fault, Lines, Parsed, fault};
use crate::Result;
use crate::molecules::system::CurveTable;
use crate::molecules::system::curve_table::{Variable, tables_in};

const MOST_ROWS: usize = 1 << 20;

/// The part of the spacing by which a row may lie off its place, since files round their numbers.
const UNEVENNESS: f64 = 0.01;

/// The start of a table of some `quantity` in time.
pub(crate) fn header(title: &str, quantity: &str) -> String {
    format!(
        "# This file was written by mote\n@    title \"{title}\"\n@    xaxis  label \"Time (ps)\"\n@    yaxis  label \"{quantity}\"\n@TYPE xy\n"
    )
}

/// The lines that name its columns.
pub(crate) fn legends(names: impl IntoIterator<Item = String>) -> String {
    let lines =
        names.into_iter().enumerate().map(|(column, name)| format!("@ s{column} legend \"{name}\"\n"));
    format!("@ legend on\n{}", String::from_iter(lines))
}

/// Each number has the digits of an `f32`.
pub(crate) fn row(time: f64, separator: char, numbers: &[f64]) -> String {
    format!(
        "{time:.4}{}\n",
        String::from_iter(numbers.iter().map(|&number| format!("{separator}{:?}", number as f32)))
    )
}

/// Gives `input` each table that it refers to, from the first of `paths` whose name ends as `_b0.xvg` does.
pub fn add_tables(input: &mut RunInput, paths: &[PathBuf]) -> Result<()> {
    for (name, variable) in tables_in(&input.topology) {
        let ending = format!("_{name}.xvg");
        if let Some(path) =
            paths.iter().find(|path| path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
        {
            input.parameters.rare.bonded_tables.insert(name, read(path, variable)?);
        }
    }
    Ok(())
}

fn read(path: &Path, variable: Variable) -> Result<CurveTable> {
    let rows = File::open(path).map_err(Fault::from).and_then(rows_of);
    rows.and_then(|rows| table_of(&rows, variable)).map_err(|fault| fault.in_file(path))
}

/// Each after the number of its line.
fn rows_of(file: File) -> Parsed<Vec<(usize, [f64; 3])>> {
    let mut lines = Lines::new(file);
    let mut rows = Vec::new();
    while let Some((number, line)) = lines.next()? {
        if line.trim_start().starts_with(['#', '@', '&']) {
            continue;
        }
        let finite = |word: &str| word.parse::<f64>().ok().filter(|&value| (value as f32).is_finite());
        let numbers: Option<Vec<f64>> = line.split_whitespace().map(finite).collect();
        let Some(&[x, energy, force]) = numbers.as_deref() else {
            fault!("line {number} is not three finite numbers with spaces between them: x, f(x) and -f'(x)");
        };
        if rows.len() == MOST_ROWS {
            fault!("it has more than the limit of {MOST_ROWS} rows");
        }
        rows.push((number, [x, energy, force]));
    }
    Ok(rows)
}

fn table_of(rows: &[(usize, [f64; 3])], variable: Variable) -> Parsed<CurveTable> {
    let [(_, [first, ..]), .., (_, [last, ..])] = *rows else { fault!("a table needs two rows at least") };
    let (is_whole, range) = match variable {
        Variable::Length => (first == 0.0 && last > 0.0, "rise from 0 nm"),
        Variable::Angle => ([first, last] == [0.0, 180.0], "go from 0 to 180 degrees"),
        Variable::Torsion => ([first, last] == [-180.0, 180.0], "go from -180 to 180 degrees"),
    };
    if !is_whole {
        fault!("its first column goes from {first} to {last}, and must {range}");
    }
    let spacing = (last - first) / (rows.len() - 1) as f64;
    for (index, &(line, [x, ..])) in rows.iter().enumerate() {
        let place = first + index as f64 * spacing;
        if (x - place).abs() > UNEVENNESS * spacing {
            fault!("line {line} is at {x}, where evenly spaced rows would be at {}", place as f32);
        }
    }
    let points = Vec::from_iter(rows.iter().map(|&(_, [_, energy, force])| [energy, -force * spacing]));
    if points.iter().all(|point| point[1] == 0.0) && points.iter().any(|point| point[0] != points[0][0]) {
        fault!("its third column is all zeros: fill it with minus the derivative of the second");
    }
    Ok(CurveTable {
        spacing: if variable == Variable::Length { spacing } else { spacing.to_radians() },
        points,
    })
}
