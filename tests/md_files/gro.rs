//! Writing and reading `.gro` files, and making molecules whole for them.

use std::fs;

use mote::formats::gro::{self, Coordinates};
use mote::formats::{Frame, single, tpr};

use super::{decode, distance, fixture};
use crate::common::{Scratch, assert_mentions, message};

const TWO_ATOMS: &str = "Title
    2
    1SOL     OW    1   0.126 -11.624   1.679  0.1227 -0.0580-10.0434
    1SOL    HW1    2   0.190   1.661-101.747  0.8085  0.3191 -0.7791
   1.82060   1.90000   2.00000
";

fn read(text: impl AsRef<[u8]>) -> mote::Result<Coordinates> {
    gro::read(&Scratch::new().write("in.gro", text))
}

fn written(topology: &tpr::Topology, frame: &Frame) -> String {
    let scratch = Scratch::new();
    gro::write(&scratch.path("out.gro"), topology, frame).unwrap();
    fs::read_to_string(scratch.path("out.gro")).unwrap()
}

#[test]
fn the_file_is_that_of_gromacs_and_reads_back() {
    let input = tpr::read(fixture("droplet.tpr")).unwrap();
    let frame = &decode::trr(&fixture("droplet.trr"))[0];
    let text = written(&input.topology, &frame.as_frame());
    assert_eq!(text, fs::read_to_string(fixture("confout.gro")).unwrap());
    let Coordinates { box_vectors, names, positions, velocities } = read(text).unwrap();
    assert_eq!(box_vectors, [[2.0, 0.0, 0.0], [0.3, 2.1, 0.0], [0.4, 0.5, 2.2]]);
    assert_eq!(names[5..8], ["O6", "OW", "HW1"]);
    assert!(distance(single(&positions)[32], frame.arrays[0][32]) < 1e-3);
    assert!(distance(single(&[velocities[32].unwrap()])[0], frame.arrays[1][32]) < 1e-4);
}

#[test]
fn numbers_wrap_and_columns_widen() {
    let mut topology = tpr::read(fixture("water.tpr")).unwrap().topology;
    topology.blocks[0].count = 100_001;
    topology.name = "two\nlines".into();
    topology.molecule_types[0].atoms[2].name = "HWabé".into();
    let mut positions = vec![[1.0, 2.0, 3.0]; 300_003];
    positions[5][1] = -1234.5;
    let text = written(&topology, &Frame { positions: &positions, ..Frame::default() });
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(lines[..2], ["two lines", "300003"]);
    assert_eq!(lines[100_000], "33333SOL   HWab99999    1.000    2.000    3.000");
    assert_eq!(
        [&lines[100_001][..20], &lines[299_999][..20]],
        ["33334SOL     OW    0", "    0SOL     OW99998"]
    );
    assert_eq!(single(&read(text).unwrap().positions), positions);
}

#[test]
fn it_is_read_as_other_programs_and_editors_save_it() {
    let usual = read(TWO_ATOMS).unwrap();
    assert_eq!(usual.positions, [[0.126, -11.624, 1.679], [0.19, 1.661, -101.747]]);
    assert_eq!(usual.velocities[0], Some([0.1227, -0.058, -10.0434]));
    let titles = ["\n", "", "7\n", "caf\u{e9} t= 1.0\n", "\u{feff}\n"]
        .map(|title| TWO_ATOMS.replace("Title\n", title));
    let endings = ["\r\n", "\r", "   \n", "\n\n"].map(|ending| TWO_ATOMS.replace('\n', ending));
    for text in titles.into_iter().chain(endings).chain([TWO_ATOMS.trim_end().into(), TWO_ATOMS.repeat(2)]) {
        assert_eq!(read(&text).unwrap(), usual, "{text}");
    }
    let finer = read("\n1\n    1AR      AR    1   0.12345  -1.00001   2.50000\n3 3 3\n").unwrap();
    assert_eq!((finer.positions, finer.velocities), (vec![[0.12345, -1.00001, 2.5]], vec![None]));
}

#[test]
fn a_damaged_file_is_refused_by_its_line() {
    for (old, new, said) in [
        ("    2\n", "two\n", "number of atoms"),
        ("    2\n", "    3\n", "line 5 should be atom 3 of 3"),
        ("    2\n", "    1\n", "line 4 should be the box"),
        ("    2\n", "99999999999\n", "line 5"),
        ("    1SOL    HW1", "   1SOL    HW1", "line 4"),
        ("    1SOL     OW", "1SOL OW", "line 3"),
        ("   0.190", "     nan", "line 4"),
        ("   0.190", "   0,190", "line 4"),
        (" -0.7791", " -0.77", "line 4"),
        ("   2.00000", "", "line 5 should be the box"),
        ("   1.82060   1.90000   2.00000\n", "", "box is missing"),
        (TWO_ATOMS, "", "empty"),
    ] {
        assert_mentions(&message(read(TWO_ATOMS.replace(old, new))), &["in.gro", said]);
    }
}

#[test]
fn molecules_that_a_tilted_box_has_split_are_made_whole() {
    let input = tpr::read(fixture("droplet.tpr")).unwrap();
    let whole = single(&input.positions);
    let cell = single(&input.box_vectors);
    let mut positions = whole.clone();
    for (first, molecule) in input.topology.molecules() {
        for atom in (first as usize..).take(molecule.atoms.len()).skip(1) {
            let turns = [atom % 3, atom % 4, atom % 5].map(|turns| turns as f32 - 1.0);
            (0..9).for_each(|part| positions[atom][part % 3] += turns[part / 3] * cell[part / 3][part % 3]);
        }
    }
    input.topology.make_whole(&input.box_vectors, &mut positions);
    assert!(positions.iter().zip(&whole).all(|(&made, &given)| distance(made, given) < 1e-5));
}
