//! PeTar's snapshots in text.

use super::{ROWS, assert_reads, read_with, warnings_for};
use crate::common::{assert_mentions, message, particles, read};

/// What stands between the velocity and the id: the binary state, any stellar columns, and the search radius.
const PLAIN: &str = "0 1.5e-02";
const WITH_RADII: &str = "0 1e-8 0 0 0 1.5e-02";
const WITH_EVOLUTION: &str = "0 1e-8 0 0 0 1 0.5 0.5 0.45 0 0 17.2 0 0 0.04 1.5e-02";

/// The group's data, the changeover radii, the acceleration, two potentials and the number of neighbours.
const END: &str = "4566650023222005727 -4647714815446351872 1e-3 1e-2 0.1 0.2 0.3 -1.5 -1.4 1";

/// The rows come in the reverse order of their ids.
fn snapshot(offset: &str, middle: &str, end: &str) -> String {
    let row = |(index, values): (usize, &[f64; 7])| {
        let values = values.map(|value| format!("{value:26.17e}")).join(" ");
        format!("{values} {middle} {} {end}\n", 3 * index + 1)
    };
    let rows: String = ROWS.iter().enumerate().rev().map(row).collect();
    format!("4 {} 1.25000000000000000e+00{offset}\n{rows}", ROWS.len())
}

fn plain() -> String {
    snapshot("", PLAIN, END)
}

#[test]
fn every_known_build_is_read_in_the_order_of_the_ids() {
    for middle in [PLAIN, WITH_RADII, WITH_EVOLUTION] {
        assert_reads(&snapshot("", middle, END));
        assert_reads(&snapshot(" 0.0 0.0 0.0 0.0 0.0 0.0", middle, &format!("{END} 2")));
    }
    assert_reads(&format!("# A run of PeTar\n{}\n# The end\n", plain()).replace('\n', "\r\n"));
    assert_eq!(warnings_for(&plain(), ""), "");
}

#[test]
fn the_place_of_the_cluster_is_added_with_a_warning() {
    let text = snapshot(" 8000 0 16 0 220 -4", PLAIN, &format!("{END} 2"));
    let moved = ROWS.map(|[m, x, y, z, vx, vy, vz]| [m, x + 8000.0, y, z + 16.0, vx, vy + 220.0, vz - 4.0]);
    assert_eq!(read(&text).unwrap(), particles(&moved));
    assert_mentions(&warnings_for(&text, ""), &["[8000.0, 0.0, 16.0]", "added to every row"]);
}

#[test]
fn of_several_snapshots_the_first_is_read_with_a_warning() {
    let both = plain() + &snapshot("", WITH_RADII, END);
    assert_reads(&both);
    assert_mentions(&warnings_for(&both, ""), &["more than one snapshot"]);
}

#[test]
fn an_unknown_build_is_read_only_with_named_columns() {
    let text = snapshot("", PLAIN, &format!("{END} 2 3"));
    assert_mentions(&message(read(&text)), &["PeTar", "22 values", "20, 24 or 34", "--columns"]);
    let mut in_file_order = ROWS;
    in_file_order.reverse();
    assert_eq!(
        read_with(&text, &format!("m,x,y,z,vx,vy,vz{}", ",_".repeat(15))).unwrap(),
        particles(&in_file_order)
    );
    // A build with positions in two parts has 24 columns with an external field, and its velocity elsewhere.
    assert_mentions(&message(read(snapshot(" 0 0 0 0 0 0", WITH_RADII, END))), &["21, 25 or 35"]);
}

#[test]
fn a_damaged_snapshot_is_refused_by_its_line() {
    let with_count =
        |count: usize| plain().replacen(&format!("4 {} ", ROWS.len()), &format!("4 {count} "), 1);
    for (text, cause) in [
        (with_count(ROWS.len() + 1), "rows follow"),
        (with_count(1), "1 bodies, but line 3 follows them"),
        (with_count(2_000_000_000), "limit"),
        (plain()[..plain().len() - 3].into(), "has 19 values, not 20"),
        (plain().replace("e-02 4 ", "e-02 1 "), "two rows have the id 1"),
        (plain().replace("e-02 4 ", "e-02 0.5 "), "column 10 is `0.5`"),
        (snapshot("", "0.5 1", END), "line 2: column 8 is `0.5`"),
        (plain().replacen("e0 ", "x0 ", 1), "not a number"),
    ] {
        assert_mentions(&message(read(text)), &[cause]);
    }
}
