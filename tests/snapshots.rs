//! npy arrays, and NEMO and Starlab snapshots.

use mote::Particles;
use proptest::prelude::*;

use crate::common::{assert_mentions, message, particles, read, seeded};

const ROWS: [[f64; 7]; 2] = [[0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.25, -1.0, -2.0, -3.0, -4.0, -5.0, -6.0]];

fn expected() -> Particles {
    particles(&ROWS)
}

fn npy(descr: &str, fortran_order: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    let mut file =
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat();
    file.extend(data);
    file
}

pub fn plain_npy(shape: &str, values: &[f64]) -> Vec<u8> {
    npy("'<f8'", "False", shape, values.iter().flat_map(|value| value.to_le_bytes()))
}

#[test]
fn npy_arrays_read_in_any_layout() {
    let values = ROWS.as_flattened();
    let by_column = (0..14).map(|place| ROWS[place % 2][place / 2]);
    for file in [
        plain_npy("(2, 7)", values),
        plain_npy("(2, 8)", &[&[1.0], &ROWS[0][..], &[2.0], &ROWS[1]].concat()),
        npy("'>f4'", "False", "(2, 7)", values.iter().flat_map(|&value| (value as f32).to_be_bytes())),
        npy("'<f8'", "True", "(2, 7)", by_column.flat_map(f64::to_le_bytes)),
    ] {
        assert_eq!(read(file).unwrap(), expected());
    }
    assert_eq!(read(plain_npy("(7,)", &ROWS[0])).unwrap(), particles(&ROWS[..1]));
    assert!(read(plain_npy("(0, 7)", &[])).unwrap().is_empty());
}

#[test]
fn a_wrong_npy_array_is_explained() {
    let values = ROWS.as_flattened();
    assert_mentions(&message(read(plain_npy("(7, 2)", values))), &["[7, 2]", "(N, 7)"]);
    assert_mentions(&message(read(plain_npy("(3, 7)", values))), &["cut short"]);
    assert_mentions(&message(read(plain_npy("(99000000, 7)", values))), &["limit"]);
    assert_mentions(&message(read(plain_npy("(9999999999999999999, 7)", values))), &["bodies"]);
    assert_mentions(
        &message(read(plain_npy("(2, 7)", &[&ROWS[0][..], &[f64::NAN; 7]].concat()))),
        &["row 1", "NaN"],
    );
    assert_mentions(&message(read(npy("'<c16'", "False", "(1, 7)", [0; 112]))), &["<c16", "float64"]);
    assert_mentions(&message(read(npy("[('m', '<f8')]", "False", "(7,)", [0; 56]))), &["named fields"]);
}

pub const NEMO_TEXT: &str = "char History[9] \"by hand\"
set SnapShot
  set Parameters
    int Nobj 2
    double Time 0.0
  tes
  set Particles
    int CoordSystem 66306
    double Mass[2] 0.5 0.25
    double PhaseSpace[2][2][3] 1 2 3 4 5 6 -1
      -2 -3 -4 -5 -6
  tes
tes
";

fn nemo_binary(big_endian: bool) -> Vec<u8> {
    let ordered =
        |bytes: &[u8]| if big_endian { bytes.iter().rev().copied().collect() } else { bytes.to_vec() };
    let item = |kind: &str, tag: &str| [ordered(&[0x92, 0x09]), format!("{kind}\0{tag}\0").into()].concat();
    let array = |tag: &str, dimensions: &[u32], values: &[f32]| {
        let mut bytes = [ordered(&[0x92, 0x0b]), format!("f\0{tag}\0").into()].concat();
        bytes.extend(dimensions.iter().chain(&[0]).flat_map(|length| ordered(&length.to_le_bytes())));
        bytes.extend(values.iter().flat_map(|value| ordered(&value.to_le_bytes())));
        bytes
    };
    let end = [ordered(&[0x92, 0x09]), b")\0".into()].concat();
    [
        item("(", "SnapShot"),
        item("i", "Nobj"),
        ordered(&2_i32.to_le_bytes()),
        array("Mass", &[2], &[0.5, 0.25]),
        array("Position", &[2, 3], &[1.0, 2.0, 3.0, -1.0, -2.0, -3.0]),
        array("Velocity", &[2, 3], &[4.0, 5.0, 6.0, -4.0, -5.0, -6.0]),
        end,
    ]
    .concat()
}

#[test]
fn nemo_snapshots_read_as_text_and_in_both_byte_orders() {
    let later = NEMO_TEXT.replace("0.25", "9");
    for file in
        [NEMO_TEXT.into(), format!("{NEMO_TEXT}{later}").into(), nemo_binary(false), nemo_binary(true)]
    {
        assert_eq!(read(file as Vec<u8>).unwrap(), expected());
    }
    assert_mentions(&message(read(NEMO_TEXT.replace("-2 -3 -4 -5 -6", ". . ."))), &["line 11", "allline=t"]);
    assert_mentions(&message(read(NEMO_TEXT.replace("Nobj 2", "Nobj 3"))), &["Mass has 2 numbers, not 3"]);
    assert_mentions(&message(read(NEMO_TEXT.replace("Nobj 2", "Nobj 2000000000"))), &["limit"]);
    assert_mentions(&message(read(NEMO_TEXT.replace("66306", "66050"))), &["Cartesian"]);
}

/// A binary, whose members are placed relative to its centre, inside a root that is itself displaced.
fn starlab() -> String {
    let node = |m, r, v, inside: &str| {
        format!(
            "(Particle\n(Log\n m = 99\n)Log\n(Dynamics\n m = {m}\n r = {r}\n v = {v}\n)Dynamics\n{inside})Particle\n"
        )
    };
    let members = node(0.5, "0 1 2", "4 5 7", "") + &node(0.25, "-2 -3 -4", "-4 -5 -5", "");
    node(0.75, "1 0 0", "0 0 0", &node(0.75, "0 1 1", "0 0 -1", &members))
}

#[test]
fn a_starlab_tree_gives_its_leaves_in_the_outer_frame() {
    assert_eq!(read(starlab()).unwrap(), expected());
    assert_mentions(&message(read(starlab().replace("r = 0 1 2", "r = 0 1"))), &["line 25", "3 number"]);
    assert_mentions(&message(read(starlab().replace(" v = 4 5 7\n", ""))), &["lacks"]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_cut_or_altered_file_never_passes_for_a_smaller_one(kind in 0_usize..4, place: prop::sample::Index, byte: u8) {
        let files = [plain_npy("(2, 7)", ROWS.as_flattened()), nemo_binary(false), NEMO_TEXT.into(), starlab().into()];
        let mut file = files[kind].clone();
        // With only a few bytes left, a file is no longer recognisable, and with one byte gone a text is whole.
        let place = 10 + place.index(file.len() - 11);
        prop_assert!(read(&file[..place]).is_err());
        file[place] = byte;
        prop_assert!(read(&file).iter().all(|bodies| bodies.position.as_flattened().iter().all(|x| x.is_finite())));
    }
}
