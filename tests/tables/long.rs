//! Tables that are long enough for several threads to read, in several rounds.

use std::fmt::Write;

use crate::common::{assert_mentions, message, read};

const ROWS: usize = 60_000;

/// Row `n` is on line `n + 1`, and has `n` for its x. Some `changes` replace lines.
fn table(changes: &[(usize, &str)]) -> String {
    let mut text = String::new();
    for row in 0..ROWS {
        match changes.iter().find(|(line, _)| *line == row + 1) {
            Some((_, other)) => writeln!(text, "{other}"),
            None => writeln!(text, "0.5 {row}.0 2.5 3.5 4.5 5.5 6.5{:128}", ""),
        }
        .unwrap();
    }
    text
}

#[test]
fn rows_keep_their_order() {
    let bodies = read(table(&[])).unwrap();
    assert!(bodies.position.iter().map(|position| position[0] as usize).eq(0..ROWS));
}

#[test]
fn the_first_fault_is_the_one_that_is_named() {
    let short = "0.5 1 2 3";
    assert_mentions(&message(read(table(&[(30_001, short), (40_000, short)]))), &["line 30001 has 4 values"]);
    assert_mentions(&message(read(table(&[(59_000, short), (59_001, "\0")]))), &["line 59000 has 4 values"]);
    assert_mentions(&message(read(table(&[(59_001, "\0")]))), &["line 59001 holds a zero byte"]);
}
