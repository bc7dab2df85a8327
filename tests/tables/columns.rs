//! Columns by position: the usual order, and `--columns`.

use std::fs;

use mote::formats::{Columns, read_particles, read_particles_with};
use proptest::prelude::*;

use super::{BARE, ROWS, assert_reads, fixture, labelled, read_with, twelve, warnings_for};
use crate::common::{Scratch, assert_mentions, message, particles, read, seeded, stderr_of};
use crate::snapshots::{NEMO_TEXT, plain_npy};

#[test]
fn a_first_column_that_may_be_the_mass_is_not_taken_for_an_id() {
    assert_mentions(
        &message(read_particles(fixture("id_last.txt"))),
        &["line 1", "an id or the mass", "--columns"],
    );
    let named =
        read_particles_with(fixture("id_last.txt"), Some("m,x,y,z,vx,vy,vz,_".parse().unwrap())).unwrap();
    assert_eq!(named.total_mass(), 16.0);

    let radius_last = [[1.0, 8.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.1], [1.0, 9.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.1]];
    let id_last = [[3.0, 8.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [4.0, 9.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]];
    for rows in [radius_last, id_last] {
        let text: String =
            rows.iter().map(|row| row.map(|value| value.to_string()).join(" ") + "\n").collect();
        for file in [text.clone().into_bytes(), plain_npy("(2, 8)", rows.as_flattened())] {
            assert_mentions(&message(read(&file)), &["an id or the mass"]);
            assert_eq!(read_with(&file, "m,x,y,z,vx,vy,vz,_").unwrap().mass, rows.map(|row| row[0]));
        }
        // The first lines of ph4 settle it.
        assert_eq!(read(format!("0\n2\n0.0\n{text}")).unwrap().mass, [8.0, 9.0]);
    }
    for ids in [["0", "0"], ["-1", "-1"], ["17", "4"], ["a", "a"]] {
        assert_reads(&labelled(ids, " "));
    }
}

#[test]
fn column_numbers_are_no_body() {
    let path = fixture("pandas_numbered_columns.tsv");
    assert_mentions(&message(read_particles(&path)), &["line 1", "pandas", "--columns"]);
    assert_eq!(read_particles_with(&path, Some("m,x,y,z,vx,vy,vz".parse().unwrap())).unwrap(), twelve());
    assert_mentions(
        &warnings_for(&fs::read_to_string(path).unwrap(), "--columns m,x,y,z,vx,vy,vz"),
        &["line 1"],
    );
    for numbers in ["0 1 2 3 4 5 6", "6 0 1 2 3 4 5", "1 2 3 4 5 6 7"] {
        assert_mentions(&message(read(format!("{numbers}\n{BARE}"))), &["line 1", "column numbers"]);
        let indexed = format!("  {numbers}\n{}", labelled(["0", "1"], " "));
        assert_eq!(read_with(indexed, "_,m,x,y,z,vx,vy,vz").unwrap(), particles(&ROWS));
    }
    for bodies in ["1 2 3 4 5 6 7\n2 0 0 0 0 0 0\n".into(), format!("0.0 1 2 3 4 5 6\n{BARE}")] {
        assert_eq!(read(&bodies).unwrap().len(), bodies.lines().count());
    }
}

#[test]
fn values_that_suggest_another_order_get_a_warning() {
    let table = |row: fn(usize) -> String| (1..10).map(row).collect::<String>();
    for (text, words) in [
        (table(|row| format!("{row} 0.{row} 0 0 0 0 0\n")), "m counts up"),
        (table(|row| format!("0.5 0.{row} 0 0 0 0 {row}\n")), "vz counts up"),
        (table(|row| format!("0.{row} 0.{row} 0 0 0 0.{row} 0.1\n")), "equal masses"),
    ] {
        assert_mentions(&warnings_for(&text, ""), &[words, "--columns"]);
        assert_eq!(warnings_for(&text, "--columns m,x,y,z,vx,vy,vz"), "");
    }
}

#[test]
fn named_columns_overrule_any_header() {
    for header in ["", "a b c d e f g\n", "1:a 2:b 3:c 4:d 5:e 6:f 7:g\n", "# x y z\n", "x y z vx vy vz m\n"]
    {
        assert_eq!(read_with(format!("{header}{BARE}"), "m,x,y,z,vx,vy,vz").unwrap(), particles(&ROWS));
    }
    assert_mentions(
        &warnings_for(&format!("x y z vx vy vz m\n{BARE}"), "--columns m,x,y,z,vx,vy,vz"),
        &["overruled"],
    );
    for names in [["Alpha Cen", "B"], ["#1", "#2"]] {
        assert_eq!(
            read_with(labelled(names, "\t"), "_, mass, x, y, z, vx, vy, vz").unwrap(),
            particles(&ROWS)
        );
    }
}

#[test]
fn named_columns_must_fit_the_file() {
    let usual = "m,x,y,z,vx,vy,vz";
    assert_mentions(
        &message(read_with(labelled(["1", "2"], " "), usual)),
        &["line 1", "8 values, not 7", usual],
    );
    assert_mentions(
        &message(read_with(format!("NA NA NA NA 1 2 3\n{BARE}"), usual)),
        &["line 1", "neither a row"],
    );
    assert_mentions(&message(read_with(plain_npy("(1, 8)", &[1.0; 8]), usual)), &["[1, 8]", "7 columns"]);
    assert_mentions(&message(read_with(NEMO_TEXT, usual)), &["no columns to name"]);
    for (list, words) in [
        ("id,m,x,y,z,vx,vy,vz", "`id` is no column"),
        ("m x y z vx vy vz", "with commas"),
        ("x,y,z,vx,vy,vz", "m once, not 0"),
        ("m,x,x,y,z,vx,vy,vz", "x once, not 2"),
    ] {
        assert_mentions(&message(list.parse::<Columns>()), &[words]);
        assert_mentions(&stderr_of(Scratch::new().mote("gravity bodies --columns").arg(list), 2), &[words]);
    }
}

#[test]
fn the_commands_say_which_columns_they_took_by_position() {
    let scratch = Scratch::new();
    scratch.write("bare", labelled(["1", "2"], " "));
    scratch.write("named", format!("m x y z vx vy vz\n{BARE}"));
    for (number, (input, columns, mass)) in [
        ("bare", Some("_,m,x,y,z,vx,vy,vz"), 0.75),
        ("bare --columns _,x,y,z,vx,vy,vz,m", Some("_,x,y,z,vx,vy,vz,m"), 12.75),
        ("named", None, 0.75),
    ]
    .into_iter()
    .enumerate()
    {
        let report = scratch.json(&format!("gravity {input}"));
        assert_eq!(report["columns_by_position"].as_str(), columns);
        assert_eq!(report["mass"], mass);
        let printed = scratch.mote(&format!("gravity {input}")).output().unwrap().stdout;
        let noted = stderr_of(&mut scratch.mote(&format!("nbody {input} --until 0 -o run{number}")), 0);
        for text in [String::from_utf8(printed).unwrap(), noted] {
            let opening = text.lines().find(|line| line.starts_with("2 bodies")).unwrap();
            assert_eq!(
                opening.split("; ").find_map(|part| part.strip_prefix("columns by position: ")),
                columns
            );
        }
        assert_eq!(
            read_particles(scratch.path(&format!("run{number}/final.txt"))).unwrap().total_mass(),
            mass
        );
    }
}

#[test]
fn a_run_warns_that_it_does_not_start_at_the_time_in_its_file() {
    let starlab =
        "(Particle\n(Dynamics\nsystem_time = TIME\nm = 1\nr = 0 0 0\nv = 0 0 0\n)Dynamics\n)Particle\n";
    for text in [
        format!("2\nTIME\n{BARE}"),
        format!("0\n2\nTIME\n{}", labelled(["1", "2"], " ")),
        format!("time m x y z vx vy vz\n{}", labelled(["TIME", "TIME"], " ")),
        NEMO_TEXT.replace("Time 0.0", "Time TIME"),
        starlab.into(),
    ] {
        for (time, warns) in [("2.5", true), ("0.0", false)] {
            let scratch = Scratch::new();
            scratch.write("bodies", text.replace("TIME", time));
            let said = stderr_of(&mut scratch.mote("nbody bodies --until 0 -o run"), 0);
            assert_eq!(said.contains(&format!("is of time {time}")), warns, "{text}\n{said}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn an_order_that_a_comment_gives_is_followed_or_refused(
        order in Just((0..7).collect::<Vec<usize>>()).prop_shuffle(),
        style in prop::sample::select(vec![" NAME", " N:NAME", " NAME0", " NAME/u", " 'NAME',", " NAME;", "\n# N NAME", "\n# NAME"]),
    ) {
        let names: Vec<&str> = order.iter().map(|&index| ["m", "x", "y", "z", "vx", "vy", "vz"][index]).collect();
        let label = |(place, name): (usize, &&str)| style.replace("NAME", name).replace('N', &(place + 1).to_string());
        let mut text = format!("#{}\n", names.iter().enumerate().map(label).collect::<String>());
        for row in ROWS {
            text += &order.iter().map(|&index| format!("{} ", row[index])).collect::<String>();
            text += "\n";
        }
        match read(&text) {
            Ok(bodies) => prop_assert_eq!(bodies, particles(&ROWS), "{}", text),
            Err(error) => prop_assert!(error.to_string().contains("--columns"), "{}", error),
        }
        prop_assert_eq!(read_with(&text, &names.join(",")).unwrap(), particles(&ROWS));
    }
}
