//! NumPy arrays with a row for each body.

use std::io::Read;

use npyz::{DType, Deserialize, NpyFile, Order, TypeChar};

use super::columns::{Columns, NAMES, REMEDY};
use super::positional::{check_ids, is_id, warn_of_patterns};
use super::{Bodies, Parsed, check_count, checked_radius, fault, push};
use crate::Particles;

pub const MAGIC: &[u8] = b"\x93NUMPY";

pub fn read(input: impl Read, given: Option<Columns>) -> Parsed<Bodies> {
    let file = NpyFile::new(input)?;
    let (rows, width) = match *file.shape() {
        [rows, width] => (rows, width),
        [0] => return Ok(Bodies::default()),
        // What `loadtxt` makes of a single row.
        [width] => (1, width),
        _ => (0, 0),
    };
    let DType::Plain(element) = file.dtype() else {
        fault!(
            "the array has named fields: save plain numbers, with `structured_to_unstructured`, or write CSV"
        );
    };
    if let Some(given) = given.filter(|given| given.width as u64 != width) {
        fault!("the array has shape {:?}, but {} columns are named: {given}", file.shape(), given.width);
    }
    let Some(columns) = given.or(Columns::unnamed(width as usize)) else {
        let shape = file.shape();
        let names = NAMES.join(" ");
        fault!(
            "the array has shape {shape:?}. It must be (N, 7) of {names}, or (N, 8) with an id in front. If it has \
             more columns, {REMEDY}"
        );
    };
    check_count(rows)?;

    let order = file.order();
    let values = match (element.type_char(), element.size_field()) {
        (TypeChar::Float, 8) => read_all(file, |value: f64| value),
        (TypeChar::Float, 4) => read_all(file, |value: f32| value.into()),
        (TypeChar::Int, 8) => read_all(file, |value: i64| value as f64),
        (TypeChar::Int, 4) => read_all(file, |value: i32| value.into()),
        _ => fault!("the array holds `{element}`: save it as float64"),
    }?;
    let at = |row: usize, column: usize| match order {
        Order::C => values[row * columns.width + column],
        Order::Fortran => values[column * rows as usize + row],
    };

    let assumes_id = given.is_none() && columns.width > NAMES.len();
    let mut particles = Particles::default();
    let mut radii = Vec::new();
    for row in 0..rows as usize {
        if assumes_id && !is_id(at(row, 0)) {
            fault!(
                "row {row} (counted from 0): the first of 8 columns should be an id, but is {}. To go on, {REMEDY}",
                at(row, 0)
            );
        }
        let place = || format!("row {row} (counted from 0)");
        push(&mut particles, columns.places.map(|column| at(row, column)), place)?;
        radii.extend(columns.radius.map(|column| checked_radius(at(row, column), place)).transpose()?);
    }
    if assumes_id {
        let ids: Vec<f64> = (0..rows as usize).map(|row| at(row, 0)).collect();
        check_ids(&ids, &particles, "from row 0")?;
    }
    if given.is_none() {
        warn_of_patterns(&particles);
    }
    Ok(Bodies { particles, radii, by_position: Some(columns), time: None })
}

/// Memory grows with what is really there, whatever the header claims.
fn read_all<T: Deserialize>(file: NpyFile<impl Read>, widen: fn(T) -> f64) -> Parsed<Vec<f64>> {
    let mut values = Vec::new();
    for value in file.data().map_err(std::io::Error::other)? {
        values.push(widen(value?));
    }
    Ok(values)
}
