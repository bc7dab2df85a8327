//! Tables whose columns or rows are in doubt: each is read rightly or refused.

mod columns;
mod foreign;
mod long;
mod petar;
mod remarks;
mod writers;

use std::fs;
use std::path::PathBuf;

use mote::Particles;
use mote::formats::read_particles_with;

use crate::common::{Scratch, in_checkout, particles, read};

/// Every value is positive, so that no order of the columns gives itself away.
const ROWS: [[f64; 7]; 2] = [[0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5], [0.25, 1.25, 2.25, 3.25, 4.25, 5.25, 6.25]];

/// The table of [`ROWS`].
const BARE: &str = "0.5 1.5 2.5 3.5 4.5 5.5 6.5\n0.25 1.25 2.25 3.25 4.25 5.25 6.25\n";

fn fixture(name: &str) -> PathBuf {
    in_checkout("tests/tables/fixtures").join(name)
}

/// The bodies that most fixtures hold, without the help of the reader under test.
fn twelve() -> Particles {
    let text = fs::read_to_string(fixture("pandas_numbered_columns.tsv")).unwrap();
    let row = |line: &str| {
        line.split('\t').map(|field| field.parse().unwrap()).collect::<Vec<f64>>().try_into().unwrap()
    };
    let bodies = particles(&text.lines().skip(1).map(row).collect::<Vec<_>>());
    assert!(bodies.len() == 12 && (bodies.total_mass() - 15.5939).abs() < 1e-12);
    bodies
}

/// [`BARE`] with something in front of each row, and `separator` for its spaces.
fn labelled(labels: [&str; 2], separator: &str) -> String {
    labels
        .iter()
        .zip(BARE.lines())
        .map(|(label, row)| format!("{label}{separator}{}\n", row.replace(' ', separator)))
        .collect()
}

fn read_with(contents: impl AsRef<[u8]>, columns: &str) -> mote::Result<Particles> {
    read_particles_with(Scratch::new().write("bodies", contents), Some(columns.parse()?))
}

#[track_caller]
fn assert_reads(text: &str) {
    assert_eq!(read(text).unwrap_or_else(|error| panic!("{error} for:\n{text}")), particles(&ROWS), "{text}");
}

/// What `mote gravity` says on standard error about a table that it reads.
fn warnings_for(text: &str, options: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("bodies", text);
    crate::common::stderr_of(&mut scratch.mote(&format!("gravity bodies {options}")), 0)
}
