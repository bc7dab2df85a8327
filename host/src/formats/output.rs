//! Named arrays with a row for each body, as npz or CSV.

use std::io::{self, BufWriter, Cursor, Seek, Write};
use std::path::Path;

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{is_stream, write_whole};
use crate::{Error, Result};

/// One result for each body.
pub enum Array<'a> {
    Numbers(&'a [f64]),
    /// In CSV, three columns whose names end in `_x`, `_y` and `_z`.
    Vectors(&'a [[f64; 3]]),
    Indices(&'a [i64]),
    /// Row `i` is `values[offsets[i]..offsets[i + 1]]`. In npz, the offsets are the array `NAME_offsets`.
    Lists {
        offsets: &'a [usize],
        values: &'a [u32],
    },
}

#[derive(Clone, Copy)]
pub enum OutputFormat {
    Npz,
    Csv,
}

impl OutputFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "npz" => Ok(Self::Npz),
            Some(extension) if extension == "csv" => Ok(Self::Csv),
            _ if is_stream(path) => Ok(Self::Csv),
            _ => Err(Error::File {
                path: path.into(),
                reason: "the output's name must end in .npz or .csv".into(),
            }),
        }
    }
}

/// Writes arrays of `rows` rows in the format that the path's extension names.
pub fn write_arrays(path: &Path, rows: usize, arrays: &[(&str, Array)]) -> Result<()> {
    let format = OutputFormat::of(path)?;
    write_whole(path, |file| match format {
        // A zip file's headers are filled in afterwards, and a pipe cannot be rewound.
        OutputFormat::Npz if is_stream(path) => {
            let mut bytes = Cursor::new(Vec::new());
            write_npz(&mut bytes, rows, arrays)?;
            file.write_all(bytes.get_ref())
        }
        OutputFormat::Npz => write_npz(file, rows, arrays),
        OutputFormat::Csv => write_csv(file, rows, arrays),
    })
}

/// Writes vectors as an npy array of three columns.
pub fn write_vectors(path: &Path, vectors: &[[f64; 3]]) -> Result<()> {
    write_whole(path, |file| write_npy(file, &[vectors.len(), 3], vectors.iter().flatten().copied()))
}

fn write_npz(file: impl Write + Seek, rows: usize, arrays: &[(&str, Array)]) -> io::Result<()> {
    let mut zip = ZipWriter::new(file);
    for (name, array) in arrays {
        match *array {
            Array::Numbers(values) => add_npy(&mut zip, name, &[rows], values.iter().copied())?,
            Array::Vectors(values) => add_npy(&mut zip, name, &[rows, 3], values.iter().flatten().copied())?,
            Array::Indices(values) => add_npy(&mut zip, name, &[rows], values.iter().copied())?,
            Array::Lists { offsets, values } => {
                add_npy(&mut zip, name, &[values.len()], values.iter().map(|&value| i64::from(value)))?;
                add_npy(
                    &mut zip,
                    &format!("{name}_offsets"),
                    &[rows + 1],
                    offsets.iter().map(|&at| at as i64),
                )?;
            }
        }
    }
    zip.finish()?;
    Ok(())
}

fn add_npy<T: AutoSerialize>(
    zip: &mut ZipWriter<impl Write + Seek>,
    name: &str,
    shape: &[usize],
    values: impl Iterator<Item = T>,
) -> io::Result<()> {
    zip.start_file(format!("{name}.npy"), SimpleFileOptions::default())?;
    write_npy(BufWriter::new(zip), shape, values)
}

pub(super) fn write_npy<T: AutoSerialize>(
    file: impl Write,
    shape: &[usize],
    values: impl Iterator<Item = T>,
) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    let mut npy = WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd()?;
    npy.extend(values)?;
    npy.finish()
}

/// Numbers have the fewest digits that read back exactly.
fn write_csv(mut file: impl Write, rows: usize, arrays: &[(&str, Array)]) -> io::Result<()> {
    let heading = |(name, array): &(&str, Array)| match array {
        Array::Vectors(_) => format!("{name}_x,{name}_y,{name}_z"),
        _ => name.to_string(),
    };
    writeln!(file, "{}", arrays.iter().map(heading).collect::<Vec<_>>().join(","))?;
    for row in 0..rows {
        let cell = |(_, array): &(&str, Array)| match array {
            Array::Numbers(values) => format!("{:?}", values[row]),
            Array::Vectors(values) => {
                format!("{:?},{:?},{:?}", values[row][0], values[row][1], values[row][2])
            }
            Array::Indices(values) => values[row].to_string(),
            Array::Lists { offsets, values } => values[offsets[row]..offsets[row + 1]]
                .iter()
                .map(u32::to_string)
                .collect::<Vec<_>>()
                .join(" "),
        };
        writeln!(file, "{}", arrays.iter().map(cell).collect::<Vec<_>>().join(","))?;
    }
    Ok(())
}
