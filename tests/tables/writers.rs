//! Indices, names and quotes, as pandas, R and Astropy write them.

use mote::formats::read_particles;

use super::{BARE, assert_reads, fixture, labelled, twelve, warnings_for};
use crate::common::{assert_mentions, message, read};

const NAMES: &str = "m x y z vx vy vz";

#[test]
fn their_files_hold_all_their_bodies() {
    for name in [
        "astropy_names.ecsv",
        "hash_names.csv",
        "pandas_index.tsv",
        "pandas_to_string.txt",
        "r_write_table.txt",
    ] {
        assert_eq!(read_particles(fixture(name)).unwrap(), twelve(), "{name}");
    }
}

#[test]
fn an_index_needs_no_name() {
    let quoted = format!("\"{}\"", NAMES.replace(' ', "\" \""));
    for separator in [" ", "\t", ",", ";"] {
        let header = quoted.replace(' ', separator);
        for index in [["\"1\"", "\"2\""], ["7", "3"], ["\"HD 1\"", "\"a, b; c\""], ["Sun", "Sun"]] {
            assert_reads(&format!("{header}\n{}", labelled(index, separator)));
            assert_reads(&format!("\"\"{separator}{header}\n{}", labelled(index, separator)));
        }
    }
    assert_reads(&format!("{quoted}\n{}", labelled([r#""the \"big\" one""#, r#""a ""b"" c""#], " ")));
    assert_reads(&format!("     {NAMES}\nname\n{}", labelled(["Sun", "Mars"], "  ")));
    assert_reads(&format!("\t\t{}\n{}", NAMES.replace(' ', "\t"), labelled(["0\ta", "0\tb"], "\t")));
}

#[test]
fn a_column_without_a_name_is_an_index_only_if_it_looks_like_one() {
    assert_mentions(
        &message(read(format!("{NAMES}\n{}", BARE.replace('\n', " 9\n")))),
        &["line 2", "no name"],
    );
    let equal_masses = format!("{NAMES}\n1 1 0 0 0 0 0 0.5\n1 2 0 0 0 0 0 0.5\n");
    assert_mentions(&message(read(equal_masses)), &["line 2", "an id or the mass"]);
}

#[test]
fn a_name_may_start_as_a_comment_does() {
    for separator in [" ", "\t", ","] {
        let header = format!("name {NAMES}\n").replace(' ', separator);
        for names in [["#1", "#2"], ["a", "%b"], ["!a", "//b"]] {
            assert_reads(&format!("{header}{}", labelled(names, separator)));
        }
        let named = format!("{header}{}", labelled(["#1", "a"], separator));
        assert_mentions(&warnings_for(&named, ""), &["line 2", "such lines are bodies"]);
        assert_mentions(&message(read(format!("# {named}"))), &["line 2", "a comment or a body"]);
        let numbered = format!("{header}{}", labelled(["1", "#2"], separator));
        assert_mentions(&message(read(numbered)), &["line 3", "a comment or a body"]);
    }
    let header = format!("name,{}\n", NAMES.replace(' ', ","));
    assert_reads(&format!("{header}{}", labelled(["HD 1 #2", "Star # 1"], ",")));
    assert_mentions(
        &message(read(format!("{header}{}", labelled(["# a", "b"], ",")))),
        &["line 2", "or a body"],
    );
}

#[test]
fn a_row_that_is_commented_out_under_a_header_gets_a_warning() {
    for text in [format!("{NAMES}\n#1 2 3 4 5 6 7\n{BARE}"), format!("# {NAMES}\n# 1 2 3 4 5 6 7\n{BARE}")] {
        assert_reads(&text);
        assert_mentions(&warnings_for(&text, ""), &["line 2", "commented out"]);
    }
    assert_eq!(warnings_for(&format!("{NAMES}\n# two stars\n{BARE}"), ""), "");
}

#[test]
fn a_damaged_row_under_a_header_in_a_comment_is_no_title() {
    assert_mentions(
        &message(read(format!("# {NAMES}\nNA NA NA NA 1 2 3\n{BARE}"))),
        &["line 2", "neither a row"],
    );
    assert_reads(&format!("# {NAMES}\nMsun pc pc pc km/s km/s km/s\n{BARE}"));
}

#[test]
fn several_times_or_mixed_units_get_a_warning() {
    assert_mentions(
        &warnings_for(&format!("t {NAMES}\n{}", labelled(["0", "1"], " ")), ""),
        &["line 3", "another time"],
    );
    for header in ["m x_pc y_pc z_kpc vx vy vz", "m x [pc] y [pc] z [kpc] vx vy vz"] {
        assert_mentions(&warnings_for(&format!("{header}\n{BARE}"), ""), &["line 1", "pc and kpc"]);
    }
    let one_time = format!("t m(1) x(2) y(3) z(4) vx_kms vy_kms vz_kms\n{}", labelled(["1", "1"], " "));
    assert_eq!(warnings_for(&one_time, ""), "");
}
