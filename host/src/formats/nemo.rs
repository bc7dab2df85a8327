//! NEMO snapshots: binary, and as text from `tsf`. Both are nested sets of tagged arrays.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};

use super::{Bodies, Lines, Parsed, check_count, excerpt, fault, number, push, warn_of_later_snapshots};
use crate::{MAX_BODIES, Particles};

const WANTED: [&str; 7] = ["Nobj", "Time", "CoordSystem", "Mass", "PhaseSpace", "Position", "Velocity"];

/// NEMO's code for three Cartesian dimensions.
const CARTESIAN: f64 = 0o201402 as f64;

/// The most numbers in an array: a phase space at the limit.
const MAX_NUMBERS: u64 = 6 * MAX_BODIES as u64;

/// The arrays of a snapshot that describe the bodies, by tag.
#[derive(Default)]
struct Snapshot(HashMap<String, Vec<f64>>);

impl Snapshot {
    fn has_bodies(&self) -> bool {
        self.0.contains_key("PhaseSpace") || self.0.contains_key("Position")
    }

    fn add(&mut self, tag: &str, value: f64) -> Parsed<()> {
        let Some(values) = self.0.get_mut(tag) else { return Ok(()) };
        values.push(value);
        check_count(if tag == "Nobj" { value as u64 } else { values.len() as u64 / 6 })
    }

    /// Returns false if this opens a second snapshot, which is not read.
    fn open(&mut self, tag: &str) -> bool {
        if tag == "SnapShot" && self.has_bodies() {
            warn_of_later_snapshots();
            return false;
        }
        if WANTED.contains(&tag) {
            self.0.insert(tag.into(), Vec::new());
        }
        true
    }

    fn array(&self, tag: &str, len: usize) -> Parsed<&[f64]> {
        match self.0.get(tag) {
            None if tag == "Nobj" => fault!(
                "this NEMO file has no Nobj: it is an image or an orbit, or else a ZENO snapshot, which `snapcopy FILE \
                 bodies.nemo` converts"
            ),
            None if tag == "Mass" => {
                fault!("the NEMO snapshot has no Mass: add it with `snapmass FILE bodies.nemo mass=1`")
            }
            None => fault!("the NEMO snapshot has no {tag}: take one with positions and velocities"),
            Some(values) if values.len() == len => Ok(values),
            Some(values) => fault!("the NEMO snapshot's {tag} has {} numbers, not {len}", values.len()),
        }
    }

    fn bodies(&self) -> Parsed<Bodies> {
        if self.0.get("CoordSystem").is_some_and(|code| *code != [CARTESIAN]) {
            fault!(
                "the NEMO snapshot is not in three Cartesian coordinates: list it with `tsf FILE allline=t`, and make a table of that"
            );
        }
        let count = self.array("Nobj", 1)?[0] as usize;
        let mass = self.array("Mass", count)?;
        let (position, velocity, stride) = match self.0.contains_key("Position") {
            true => (self.array("Position", 3 * count)?, self.array("Velocity", 3 * count)?, 3),
            false => self
                .array("PhaseSpace", 6 * count)
                .map(|both| (both, both.get(3..).unwrap_or_default(), 6))?,
        };
        let mut particles = Particles::default();
        for body in 0..count {
            let r = &position[stride * body..];
            let v = &velocity[stride * body..];
            let values = [mass[body], r[0], r[1], r[2], v[0], v[1], v[2]];
            push(&mut particles, values, || format!("body {body} (counted from 0)"))?;
        }
        let time = self.0.get("Time").and_then(|values| values.first().copied());
        Ok(Bodies { particles, radii: Vec::new(), by_position: None, time })
    }
}

pub fn read_text(mut lines: Lines<impl Read>) -> Parsed<Bodies> {
    let mut snapshot = Snapshot::default();
    let mut tag = String::new();
    let mut depth = 0;
    while let Some((line, text)) = lines.next()? {
        let mut words = text.split_whitespace().peekable();
        let kinds = ["set", "tes", "char", "byte", "short", "int", "long", "float", "double"];
        if let Some(kind) = words.next_if(|word| kinds.contains(word)) {
            depth += i32::from(kind == "set") - i32::from(kind == "tes");
            tag = words.next().and_then(|name| name.split('[').next()).unwrap_or_default().into();
            if !snapshot.open(&tag) {
                return snapshot.bodies();
            }
        }
        for word in words.filter(|_| WANTED.contains(&tag.as_str())) {
            match number(word) {
                Some(value) => snapshot.add(&tag, value)?,
                None if word == "." => fault!("line {line}: tsf has left numbers out; run it with allline=t"),
                None => fault!("line {line}: {} is not a number", excerpt(word)),
            }
        }
    }
    finish(&snapshot, depth)
}

/// An item is a magic number, a type, a tag, any dimensions up to a zero, and the data.
pub fn read_binary(mut input: impl BufRead) -> Parsed<Bodies> {
    let mut snapshot = Snapshot::default();
    let mut depth = 0;
    let big_endian = input.fill_buf()?.first() != Some(&0x92);
    while !input.fill_buf()?.is_empty() {
        let is_array = match u16::from_le_bytes(little_endian(&mut input, big_endian)?) {
            0x0992 => false,
            0x0b92 => true,
            _ => fault!("the NEMO file is damaged: an item does not start with its magic number"),
        };
        let kind = string(&mut input)?;
        let tag = if kind == ")" { String::new() } else { string(&mut input)? };
        if !snapshot.open(&tag) {
            return snapshot.bodies();
        }
        let count = if is_array { element_count(&mut input, big_endian)? } else { 1 };
        let skipped_bytes = match kind.as_str() {
            "(" | ")" => {
                depth += if kind == "(" { 1 } else { -1 };
                continue;
            }
            "a" | "b" | "c" => count,
            "s" | "h" => 2 * count,
            "l" => 8 * count,
            "i" | "f" | "d" => {
                for _ in 0..count {
                    let value = match kind.as_str() {
                        "i" => i32::from_le_bytes(little_endian(&mut input, big_endian)?).into(),
                        "f" => f32::from_le_bytes(little_endian(&mut input, big_endian)?).into(),
                        _ => f64::from_le_bytes(little_endian(&mut input, big_endian)?),
                    };
                    snapshot.add(&tag, value)?;
                }
                continue;
            }
            _ => fault!("the NEMO file has an item of unknown type {}", excerpt(&kind)),
        };
        if io::copy(&mut input.by_ref().take(skipped_bytes), &mut io::sink())? < skipped_bytes {
            Err(io::Error::from(io::ErrorKind::UnexpectedEof))?;
        }
    }
    finish(&snapshot, depth)
}

fn finish(snapshot: &Snapshot, open_sets: i32) -> Parsed<Bodies> {
    if open_sets > 0 {
        Err(io::Error::from(io::ErrorKind::UnexpectedEof))?;
    }
    snapshot.bodies()
}

fn little_endian<const N: usize>(input: &mut impl Read, big_endian: bool) -> Parsed<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    if big_endian {
        bytes.reverse();
    }
    Ok(bytes)
}

fn string(input: &mut impl BufRead) -> Parsed<String> {
    const LONGEST: u64 = 256;
    let mut bytes = Vec::new();
    input.take(LONGEST).read_until(0, &mut bytes)?;
    if bytes.pop() != Some(0) {
        fault!("the NEMO file is damaged or has been cut short: a name does not end");
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn element_count(input: &mut impl Read, big_endian: bool) -> Parsed<u64> {
    let mut count = 1;
    loop {
        match u32::from_le_bytes(little_endian(input, big_endian)?) {
            0 => return Ok(count),
            length => count *= u64::from(length),
        }
        if count > MAX_NUMBERS {
            fault!("an array of {count} numbers is past the limit of {MAX_BODIES} bodies");
        }
    }
}
