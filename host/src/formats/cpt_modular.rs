//! The state in a checkpoint of GROMACS's modular simulator, which runs `md-vv`. It is a tree of named values.

use std::collections::BTreeMap;

use super::cpt::Entry;
use super::xdr::XdrReader;
use super::{Parsed, fault};

/// Real trees are six deep. A damaged one must not exhaust the stack.
const MAX_DEPTH: usize = 32;

/// The keys of what a run needs. A key that several temperature groups have gives their values in a row.
const KEYS: [(&str, Entry); 9] = [
    ("box", Entry::Box),
    ("relative box vector", Entry::BoxShape),
    ("box velocity", Entry::BoxVelocity),
    ("xi", Entry::NoseHooverXi),
    ("thermostat integral", Entry::ThermostatIntegral),
    ("positions", Entry::Positions),
    ("velocities", Entry::Velocities),
    ("xi velocities", Entry::NoseHooverRate),
    ("conserved energy contribution", Entry::BarostatIntegral),
];

type State = BTreeMap<Entry, Vec<f64>>;

/// Reads what follows the list of outputs: the tree of mdrun's modules, and then the simulator's.
pub fn read_state(input: &mut XdrReader<&[u8]>) -> Parsed<State> {
    read_object(input, None, 0, &mut State::new())?;
    let mut state = State::new();
    read_object(input, None, 0, &mut state)?;
    Ok(state)
}

/// Numbers belong to the `entry` of the nearest known key above them.
fn read_object(
    input: &mut XdrReader<&[u8]>,
    entry: Option<Entry>,
    depth: usize,
    state: &mut State,
) -> Parsed<()> {
    for _ in 0..input.count()? {
        let key = read_string(input)?;
        let own = KEYS.iter().find(|(name, _)| *name == key).map(|&(_, entry)| entry);
        read_value(input, own.or(entry), depth + 1, state)?;
    }
    Ok(())
}

fn read_value(
    input: &mut XdrReader<&[u8]>,
    entry: Option<Entry>,
    depth: usize,
    state: &mut State,
) -> Parsed<()> {
    if depth > MAX_DEPTH {
        fault!("the checkpoint is damaged: its values are nested more than {MAX_DEPTH} deep");
    }
    let number = match u8::try_from(input.int()?) {
        Ok(b'O') => return read_object(input, entry, depth, state),
        Ok(b'A') => return (0..input.count()?).try_for_each(|_| read_value(input, entry, depth + 1, state)),
        Ok(b's') => return read_string(input).map(drop),
        Ok(b'b' | b'c' | b'u' | b'i') => input.int()?.into(),
        Ok(b'l') => input.long()? as f64,
        Ok(b'f') => f32::from_bits(input.int()? as u32).into(),
        Ok(b'd') => input.double()?,
        _ => fault!("the checkpoint is damaged: a value has an unknown type"),
    };
    if let Some(entry) = entry {
        state.entry(entry).or_default().push(number);
    }
    Ok(())
}

/// Here a string follows the size of a buffer for it.
fn read_string(input: &mut XdrReader<&[u8]>) -> Parsed<String> {
    input.int()?;
    input.string()
}
