//! NBODY6's `OUT3` and NBODY6++'s `conf.3`: snapshots of two Fortran records, in single precision.
//!
//! The first record is NTOT, MODEL, NRUN and NK. The second is NK parameters, then arrays over the NTOT entries: the
//! members of the regularised pairs, the single stars, and last each pair's centre of mass.

use std::io::{self, BufRead, Read};

use kernels_gpu::vector::{Vector, distance};

use super::{Bodies, Parsed, check_count, fault, push};
use crate::Particles;

const WORD_BYTES: usize = 4;
const HEADER_BYTES: u32 = 16;

/// A pair is reported if rounding may have changed its separation by more than this share.
const TOLERATED_ROUNDING: f64 = 0.01;

type Word = [u8; WORD_BYTES];

/// Where the arrays are, counted in words of one entry. Masses come first, and names last.
struct Layout {
    words: usize,
    positions: usize,
    velocities: usize,
}

const NBODY6: Layout = Layout { words: 8, positions: 1, velocities: 4 };
/// It adds two arrays about the density, and the potentials.
const NBODY6_PLUS_PLUS: Layout = Layout { words: 11, positions: 3, velocities: 6 };

/// Whether a file starts with a record of four integers. Fortran puts a record's length on both sides of it.
pub fn is_start(start: &[u8]) -> bool {
    let (words, _) = start.as_chunks::<WORD_BYTES>();
    let lengths = [HEADER_BYTES.to_le_bytes(), HEADER_BYTES.to_be_bytes()];
    matches!(words, [before, _, _, _, _, after, ..] if before == after && lengths.contains(before))
}

pub fn read(mut input: impl BufRead) -> Parsed<Bodies> {
    let big_endian = input.fill_buf()?.first() == Some(&0);
    let header = read_words(&mut input, 7, big_endian)?;
    let [entries, parameters, length] = [1, 4, 6].map(|word| u64::from(u32::from_le_bytes(header[word])));
    check_count(entries)?;
    let fits = |layout: &Layout| WORD_BYTES as u64 * (parameters + layout.words as u64 * entries) == length;
    let Some(layout) = [NBODY6, NBODY6_PLUS_PLUS].into_iter().find(fits).filter(|_| parameters >= 2) else {
        fault!(
            "this starts as NBODY6's conf.3 does, but NTOT = {entries} and NK = {parameters} do not fit a record of \
             {length} bytes in the layout of NBODY6 or NBODY6++. Read it with scipy.io.FortranFile, and save it as npy"
        );
    };
    let record = read_words(&mut input, length as usize / WORD_BYTES, big_endian)?;
    if read_words(&mut input, 1, big_endian)?[0] != header[6] {
        fault!("the NBODY6 snapshot is damaged: its record does not end with its length");
    }

    let (parameters, arrays) = record.split_at(parameters as usize);
    let snapshot = Snapshot::new(layout, arrays, real(parameters[1]))?;
    let particles = snapshot.stars()?;
    snapshot.warn_of_losses();
    if !input.fill_buf()?.is_empty() {
        let next_byte = (header.len() + record.len() + 1) * WORD_BYTES + 1;
        log::warn!(
            "the file holds more than one snapshot: using the first. `tail -c +{next_byte} FILE` gives the others"
        );
    }
    Ok(Bodies { particles, radii: Vec::new(), by_position: None, time: Some(real(parameters[0])) })
}

/// The words are returned little-endian. Memory grows with what is really there, whatever the header claims.
fn read_words(input: &mut impl Read, count: usize, big_endian: bool) -> Parsed<Vec<Word>> {
    let mut bytes = Vec::new();
    input.take((count * WORD_BYTES) as u64).read_to_end(&mut bytes)?;
    if bytes.len() < count * WORD_BYTES {
        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
    }
    let mut words = bytes.as_chunks().0.to_vec();
    if big_endian {
        words.iter_mut().for_each(|word: &mut Word| word.reverse());
    }
    Ok(words)
}

fn real(word: Word) -> f64 {
    f32::from_le_bytes(word).into()
}

struct Snapshot<'a> {
    layout: Layout,
    arrays: &'a [Word],
    entries: usize,
    pairs: usize,
}

impl<'a> Snapshot<'a> {
    /// `pairs` is the second parameter. Other programs of the family write the same records with other parameters, so it
    /// is checked against the names.
    fn new(layout: Layout, arrays: &'a [Word], pairs: f64) -> Parsed<Self> {
        let entries = arrays.len() / layout.words;
        let is_count = pairs >= 0.0 && pairs.fract() == 0.0 && 3.0 * pairs <= entries as f64;
        let snapshot = Self { layout, arrays, entries, pairs: pairs as usize };
        if !is_count || !snapshot.centres_are_named_for_their_pairs() {
            fault!(
                "this has the records of NBODY6's conf.3, but its second parameter, {pairs}, is not the number of its \
                 regularised pairs: stars cannot be told from centres of mass"
            );
        }
        Ok(snapshot)
    }

    /// A centre's name is that of its first member plus the run's largest, or negative in a hierarchy.
    fn centres_are_named_for_their_pairs(&self) -> bool {
        let mut ordinary = (0..self.pairs).filter(|&pair| self.name(self.centre(pair)) >= 0);
        ordinary.all(|pair| self.name(self.centre(pair)) > self.name(2 * pair))
    }

    fn star_entries(&self) -> std::ops::Range<usize> {
        0..self.entries - self.pairs
    }

    fn centre(&self, pair: usize) -> usize {
        self.entries - self.pairs + pair
    }

    fn mass(&self, entry: usize) -> f64 {
        real(self.arrays[entry])
    }

    fn name(&self, entry: usize) -> i32 {
        i32::from_le_bytes(self.arrays[(self.layout.words - 1) * self.entries + entry])
    }

    fn vector(&self, array: usize, entry: usize) -> Vector<f64> {
        [0, 1, 2].map(|axis| real(self.arrays[array * self.entries + 3 * entry + axis]))
    }

    /// A ghost keeps the place of a star whose mass is, for now or for good, in another entry.
    fn is_ghost(&self, entry: usize) -> bool {
        self.mass(entry) == 0.0
    }

    /// In the order of their names.
    fn stars(&self) -> Parsed<Particles> {
        let mut entries = Vec::from_iter(self.star_entries().filter(|&entry| !self.is_ghost(entry)));
        entries.sort_unstable_by_key(|&entry| self.name(entry));
        if let Some(twins) = entries.windows(2).find(|twins| self.name(twins[0]) == self.name(twins[1])) {
            fault!(
                "two stars of the NBODY6 snapshot have the name {}: it is damaged, or has another layout, as \
                 NBODY4's has",
                self.name(twins[0])
            );
        }
        let mut particles = Particles::default();
        for entry in entries {
            let place = || format!("the star with the name {}", self.name(entry));
            let mass = self.mass(entry);
            if mass < 0.0 {
                fault!("{}: the mass is negative ({mass})", place());
            }
            let [x, y, z] = self.vector(self.layout.positions, entry);
            let [vx, vy, vz] = self.vector(self.layout.velocities, entry);
            push(&mut particles, [mass, x, y, z, vx, vy, vz], place)?;
        }
        Ok(particles)
    }

    /// Whether the steps between single-precision numbers are too coarse for the separation of a pair.
    fn is_unresolved(&self, pair: usize) -> bool {
        let [first, second] = [2 * pair, 2 * pair + 1].map(|entry| self.vector(self.layout.positions, entry));
        let largest = first.into_iter().map(f64::abs).fold(0.0, f64::max) as f32;
        let spacing = f64::from(largest.next_up() - largest);
        !self.is_ghost(2 * pair) && spacing > TOLERATED_ROUNDING * distance(first, second)
    }

    fn warn_of_losses(&self) {
        let ghosts = self.star_entries().filter(|&entry| self.is_ghost(entry)).count();
        if ghosts > 0 {
            log::warn!("the snapshot's ghosts, which have no mass, are left out: there are {ghosts}");
        }
        let unresolved = Vec::from_iter((0..self.pairs).filter(|&pair| self.is_unresolved(pair)));
        if let Some(&pair) = unresolved.first() {
            log::warn!(
                "single precision does not resolve {} of the snapshot's {} regularised pairs, such as the stars named {} \
                 and {}: their separations, and so their orbits, may be wrong by more than {}%",
                unresolved.len(),
                self.pairs,
                self.name(2 * pair),
                self.name(2 * pair + 1),
                100.0 * TOLERATED_ROUNDING
            );
        }
        if let Some(pair) = (0..self.pairs).find(|&pair| self.name(self.centre(pair)) < 0) {
            log::warn!(
                "the snapshot holds hierarchies, such as that of the star named {}: their inner orbits are rounded to \
                 single precision, and NBODY6 misplaces the members of those with more than three stars",
                self.name(2 * pair)
            );
        }
    }
}
