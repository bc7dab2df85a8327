//! Formats that are refused by name.

use std::fs;

use super::fixture;
use crate::common::{assert_mentions, message, read};
use crate::snapshots::NEMO_TEXT;

#[test]
fn each_is_named_with_a_way_to_convert_it() {
    let tipsy = fs::read(fixture("two.tipsy")).unwrap();
    let swapped = tipsy.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    let padded = |start: &[u8]| [start, &[0; 264]].concat();
    let cases: [(Vec<u8>, [&str; 2]); 16] = [
        (tipsy, ["Tipsy", "pynbody"]),
        (swapped, ["Tipsy", "pynbody"]),
        ("2 0 0\n3\n0.0\n1.0\n1.0\n".into(), ["Tipsy", "tipsysnap"]),
        (padded(&256_u32.to_le_bytes()), ["Gadget", "pynbody"]),
        (padded(&256_u32.to_be_bytes()), ["Gadget", "pynbody"]),
        (padded(b"\x08\0\0\0HEAD"), ["Gadget", "pynbody"]),
        (padded(b"\x89HDF\r\n\x1a\n"), ["Gadget", "pynbody"]),
        (padded(b"SIMPLE  =    T"), ["FITS", "Table.read"]),
        (padded(b"PAR1\x15"), ["Parquet", "read_parquet"]),
        ("1\nTime=0 Properties=species:S:1:pos:R:3\nX 1 1 1 1 1 1 1\n".into(), ["XYZ", "--columns"]),
        (fs::read(fixture("nemo_205.txt")).unwrap(), ["NEMO", "atos"]),
        ("2\n3\n0.0\n1.0 1.0\n0 0 0\n".into(), ["NEMO", "atos"]),
        ("2 1\n3\n0.0\n1.0\n".into(), ["NEMO", "atosph"]),
        ("0.5 0 0 0 0 0\n".into(), ["NEMO", "options=m,x,y,z,vx,vy,vz"]),
        (NEMO_TEXT.replace("Mass", "Density").into(), ["NEMO", "snapmass"]),
        (NEMO_TEXT.replace("Nobj", "NBody").into(), ["ZENO", "snapcopy"]),
    ];
    for (file, parts) in cases {
        assert_mentions(&message(read(file)), &parts);
    }
}
