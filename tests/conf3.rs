//! NBODY6's `OUT3` and NBODY6++'s `conf.3`.

use mote::Particles;
use mote::formats::read_particles_with;
use proptest::prelude::*;

use crate::common::{Scratch, assert_mentions, message, particles, read, seeded, stderr_of};

#[derive(Clone, Copy)]
enum Program {
    Nbody6,
    Nbody6PlusPlus,
    /// It has as many arrays as NBODY6++, in another order.
    Nbody4,
}

#[derive(Clone)]
struct Snapshot {
    time: f32,
    pairs: f32,
    /// Each name, with `m x y z vx vy vz`.
    entries: Vec<(i32, [f64; 7])>,
}

fn star(name: i32) -> (i32, [f64; 7]) {
    let n = f64::from(name);
    (name, [n / 16.0, n, -n, 0.5, 0.25, n + 8.0, -2.0])
}

/// Of a run of six stars, one has escaped, and two are a regularised pair.
fn snapshot() -> Snapshot {
    Snapshot { time: 0.0, pairs: 1.0, entries: [4, 2, 6, 1, 5, 6 + 4].map(star).into() }
}

fn expected() -> Particles {
    particles(&[1, 2, 4, 5, 6].map(|name| star(name).1))
}

impl Snapshot {
    fn words(&self, program: Program) -> Vec<u32> {
        let array = |columns: std::ops::Range<usize>| {
            let values = self.entries.iter().flat_map(|(_, row)| &row[columns.clone()]);
            Vec::from_iter(values.map(|&value| (value as f32).to_bits()))
        };
        let (mass, position, velocity) = (array(0..1), array(1..4), array(4..7));
        let names = Vec::from_iter(self.entries.iter().map(|(name, _)| name.cast_unsigned()));
        let (reals, types) = (vec![7_f32.to_bits(); names.len()], vec![1; names.len()]);
        let arrays: &[&[u32]] = match program {
            Program::Nbody6 => &[&mass, &position, &velocity, &names],
            Program::Nbody6PlusPlus => &[&mass, &reals, &reals, &position, &velocity, &reals, &names],
            Program::Nbody4 => &[&mass, &position, &velocity, &reals, &reals, &names, &types],
        };
        let mut parameters = [3.0; 20];
        parameters[..2].copy_from_slice(&[self.time, self.pairs]);
        let header = vec![names.len() as u32, 1, 1, 20];
        let data = [parameters.map(f32::to_bits).into(), arrays.concat()].concat();
        let framed = |record: Vec<u32>| {
            let length = [4 * record.len() as u32];
            [&length, &record[..], &length].concat()
        };
        [framed(header), framed(data)].concat()
    }

    fn file(&self) -> Vec<u8> {
        little_endian(&self.words(Program::Nbody6))
    }
}

fn little_endian(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn warnings_for(file: Vec<u8>) -> String {
    let scratch = Scratch::new();
    scratch.write("OUT3", file);
    stderr_of(&mut scratch.mote("gravity OUT3 --softening 0.1"), 0)
}

#[test]
fn the_stars_are_read_by_name_without_centres_of_mass() {
    for program in [Program::Nbody6, Program::Nbody6PlusPlus] {
        let words = snapshot().words(program);
        assert_eq!(read(little_endian(&words)).unwrap(), expected());
        assert_eq!(
            read(Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()))).unwrap(),
            expected()
        );
    }
    assert_eq!(warnings_for(snapshot().file()), "");
}

#[test]
fn a_ghost_is_left_out_with_a_warning() {
    let mut haunted = snapshot();
    haunted.entries.insert(3, (3, [0.0, 1e6, 0.0, 0.0, 0.0, 0.0, 0.0]));
    assert_eq!(read(haunted.file()).unwrap(), expected());
    assert_mentions(&warnings_for(haunted.file()), &["ghosts", "there are 1"]);
}

#[test]
fn pairs_that_single_precision_does_not_resolve_get_a_warning() {
    let with_separation = |separation| {
        let mut tight = snapshot();
        tight.entries[1].1 = tight.entries[0].1;
        tight.entries[1].1[1] += separation;
        warnings_for(tight.file())
    };
    assert_eq!(with_separation(1e-4), "");
    for separation in [1e-5, 1e-9] {
        assert_mentions(&with_separation(separation), &["does not resolve 1 of", "named 4 and 2"]);
    }
}

#[test]
fn a_hierarchy_is_read_with_a_warning() {
    let mut triple = snapshot();
    triple.entries[5].0 = -4;
    assert_eq!(read(triple.file()).unwrap(), expected());
    assert_mentions(&warnings_for(triple.file()), &["hierarchies", "named 4"]);
}

#[test]
fn of_several_snapshots_the_first_is_read_and_the_way_to_the_next_is_given() {
    let first = snapshot().file();
    let later = Snapshot { time: 2.0, pairs: 0.0, entries: vec![star(1), star(2)] };
    let both = [first.clone(), later.file()].concat();
    assert_eq!(read(&both).unwrap(), expected());
    assert_mentions(
        &warnings_for(both),
        &["more than one snapshot", &format!("tail -c +{} ", first.len() + 1)],
    );

    let scratch = Scratch::new();
    scratch.write("OUT3", later.file());
    assert_mentions(&stderr_of(&mut scratch.mote("nbody OUT3 --until 0 -o run"), 0), &["is of time 2.0"]);
}

#[test]
fn what_is_not_as_nbody6_writes_it_is_refused() {
    let with_word = |place: usize, word| {
        let mut words = snapshot().words(Program::Nbody6);
        words[place] = word;
        message(read(little_endian(&words)))
    };
    assert_mentions(&with_word(1, 7), &["NTOT = 7", "do not fit"]);
    assert_mentions(&with_word(1, 2_000_000_000), &["limit"]);
    assert_mentions(&with_word(27, f32::NAN.to_bits()), &["name 4", "NaN"]);
    assert_mentions(&with_word(27, (-1_f32).to_bits()), &["name 4", "negative"]);
    assert_mentions(&with_word(75, 0), &["damaged"]);
    for pairs in [0.5, -1.0, 3.0, f32::NAN] {
        assert_mentions(&message(read(Snapshot { pairs, ..snapshot() }.file())), &["regularised pairs"]);
    }
    let singles = Snapshot { time: 0.0, pairs: 0.0, entries: [4, 2, 1].map(star).into() };
    assert_mentions(
        &message(read(Snapshot { pairs: 1.0, ..singles.clone() }.file())),
        &["regularised pairs"],
    );
    assert_mentions(&message(read(little_endian(&singles.words(Program::Nbody4)))), &["NBODY4"]);

    let scratch = Scratch::new();
    let named =
        read_particles_with(scratch.write("OUT3", snapshot().file()), "m,x,y,z,vx,vy,vz".parse().ok());
    assert_mentions(&message(named), &["no columns to name"]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_cut_file_is_refused_and_an_altered_one_gives_finite_stars(place: prop::sample::Index, byte: u8) {
        let mut file = snapshot().file();
        let place = 2 + place.index(file.len() - 2);
        prop_assert!(read(&file[..place]).is_err());
        file[place] = byte;
        prop_assert!(read(&file).iter().all(|stars| stars.position.as_flattened().iter().all(|x| x.is_finite())));
    }
}
