//! The binary formats, against the bytes that GROMACS writes for the same frame.

use std::fs;

use mote::formats::{Frame, edr, trr, xtc};

use super::{decode, distance, fixture};
use crate::common::{Scratch, assert_mentions, message};

#[test]
fn trr_and_xtc_frames_are_those_of_gromacs() {
    let frames = decode::trr(&fixture("droplet.trr"));
    assert_eq!((frames.len(), frames[0].step, frames[0].arrays.each_ref().map(Vec::len)), (1, 6, [33; 3]));
    assert_eq!(trr::encode(&frames[0].as_frame()), fs::read(fixture("droplet.trr")).unwrap());
    assert_eq!(
        xtc::encode(&frames[0].as_frame(), 1000.0).unwrap(),
        fs::read(fixture("droplet.xtc")).unwrap()
    );
}

#[test]
fn an_edr_file_is_that_of_gromacs() {
    let (terms, frames) = decode::edr(&fixture("droplet.edr"));
    assert!(terms.contains(&["Temperature".into(), "K".into()]));
    let [decode::EdrFrame { step: step @ 6, time, interval, dt, ref values }] = frames[..] else {
        panic!("one frame")
    };
    let header = edr::header(terms.iter().map(|term| term.each_ref().map(String::as_str)));
    let frame = edr::encode(&edr::Frame { step, time, interval, dt, values });
    assert_eq!([header, frame].concat(), fs::read(fixture("droplet.edr")).unwrap());
}

/// Threes of atoms that are close together, all over a box and a little beyond.
fn scattered(atoms: usize, side: f32) -> Vec<[f32; 3]> {
    let place = |atom: usize, turn: f32| ((atom / 3) as f32 * turn).fract() * side - 0.05 * (atom % 3) as f32;
    (0..atoms).map(|atom| [0.618, 0.755, 0.57].map(|turn| place(atom, turn))).collect()
}

#[test]
fn xtc_keeps_few_atoms_and_many_within_its_precision() {
    let scratch = Scratch::new();
    for (atoms, side, precision) in
        [(1, 3.0, 1e3), (9, 3.0, 1e9), (10, 3.0, 1e1), (1000, 20.0, 1e5), (200_000, 40.0, 1e3)]
    {
        let positions = &scattered(atoms, side);
        let bytes =
            xtc::encode(&Frame { step: (1 << 32) + 5, positions, ..Frame::default() }, precision).unwrap();
        let frames = decode::xtc(&scratch.write("two.xtc", bytes.repeat(2)));
        assert_eq!((frames.len(), frames[1].step, frames[1].natoms()), (2, 5, atoms));
        let worst =
            frames[1].coords().zip(positions).map(|(read, &given)| distance(read, given)).fold(0.0, f32::max);
        let limit = if atoms <= 9 { 0.0 } else { 0.87 / precision + 2.0 * side * f32::EPSILON };
        assert!(worst <= limit, "{atoms} atoms: {worst}");
    }
}

#[test]
fn a_precision_that_would_scramble_an_xtc_frame_is_refused() {
    let far_apart: Vec<[f32; 3]> = (0..20).map(|atom| [atom as f32, 0.0, 0.0]).collect();
    let mut lost = scattered(20, 3.0);
    lost[7][1] = f32::NAN;
    for (positions, precision) in
        [(&scattered(100, 3.0), 1e6), (&far_apart, 1e6), (&far_apart, 0.0), (&lost, 1e3)]
    {
        let refusal = message(xtc::encode(&Frame { positions, ..Frame::default() }, precision));
        assert_mentions(&refusal, &["compressed-x-precision"]);
    }
}
