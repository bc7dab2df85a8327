//! The state in a checkpoint of GROMACS's modular simulator, which runs `md-vv`. It is a tree of named values.

use std::collections::BTreeMap;

use super::cpt::{Cpt, Entry, Modular};
use super::xdr::{Xdr, XdrReader};
use super::{Parsed, fault};

/// Real trees are six deep. A damaged one must not exhaust the stack.
const MAX_DEPTH: usize = 32;

/// The keys of what a run needs. A key that several temperature groups have gives their values in a row.
const KEYS: [(&str, Entry); 12] = [
    ("lambda vector", Entry::Lambdas),
    ("current FEP state", Entry::LambdaState),
    ("Previous step COM positions", Entry::PullCentres),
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

/// A value to write. The simulator insists on each one's type.
enum Value {
    False,
    Int(i32),
    Long(i64),
    /// In the precision of the tree.
    Real(f64),
    Double(f64),
    Array(Vec<Value>),
    Object(Vec<(String, Value)>),
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Object(fields.map(|(key, value)| (key.into(), value)).into())
}

fn reals(values: &[f64]) -> Value {
    Value::Array(values.iter().copied().map(Value::Real).collect())
}

fn vectors(values: &[f64]) -> Value {
    Value::Array(values.chunks(3).map(|vector| object([("RVec", reals(vector))])).collect())
}

/// The first version of a part of the tree.
const VERSION: Value = Value::Int(0);

/// Writes what [`read_state`] reads.
pub fn put_state(xdr: &mut Xdr, cpt: &Cpt, modular: &Modular) {
    let entry = |entry| cpt.state.get(&entry).map(Vec::as_slice);
    let atoms = object([
        ("StatePropagatorData version", VERSION),
        ("numAtoms", Value::Int(cpt.atoms as i32)),
        ("positions", vectors(&cpt.state[&Entry::Positions])),
        ("velocities", vectors(&cpt.state[&Entry::Velocities])),
        ("box", reals(&cpt.state[&Entry::Box])),
        ("ddpCount", Value::Int(0)),
        ("ddpCountCgGl", Value::Int(0)),
        ("cgGl", Value::Array(Vec::new())),
    ]);
    let energies = object([
        ("EnergyData version", VERSION),
        ("energy history", object([("energyhistory_t version", VERSION), ("useCheckpoint", Value::False)])),
        ("ekinstate", object([("ekinstate_t version", VERSION), ("bUpToDate", Value::False)])),
    ]);
    let mut parts = vec![("StatePropagatorData".into(), atoms), ("EnergyElement".into(), energies)];
    if let Some(integrals) = entry(Entry::ThermostatIntegral) {
        let thermostat = object([
            ("VRescaleThermostat version", VERSION),
            ("thermostat integral", Value::Array(integrals.iter().copied().map(Value::Double).collect())),
            ("thermostat impl", object([])),
        ]);
        parts.push(("VelocityScalingTemperatureCoupling".into(), thermostat));
    }
    if let Some((xi, rates)) = entry(Entry::NoseHooverXi).zip(entry(Entry::NoseHooverRate)) {
        let mut chains = vec![("NoseHooverChainsData version".into(), VERSION)];
        for (group, (xi, rates)) in
            xi.chunks(cpt.chain_length).zip(rates.chunks(cpt.chain_length)).enumerate()
        {
            let time = Value::Real(modular.chain_time);
            let chain =
                object([("xi", reals(xi)), ("xi velocities", reals(rates)), ("Coordinate time", time)]);
            chains.push((format!("T-group #{group}"), chain));
        }
        parts.push(("NoseHooverChainsData-System".into(), Value::Object(chains)));
    }
    if let Some((lambdas, state)) = entry(Entry::Lambdas).zip(entry(Entry::LambdaState)) {
        let free_energy = object([
            ("FreeEnergyPerturbationData version", Value::Int(1)),
            ("current FEP state", Value::Int(state[0] as i32)),
            ("lambda vector", reals(lambdas)),
            ("External lambda setting", Value::False),
        ]);
        parts.push(("FreeEnergyPerturbationData".into(), free_energy));
    }
    if modular.is_pulled {
        let centres = entry(Entry::PullCentres).unwrap_or_default().iter().copied().map(Value::Double);
        let pull = object([
            ("PullElement version", VERSION),
            ("Previous step COM positions", Value::Array(centres.collect())),
        ]);
        parts.push(("PullElement".into(), pull));
    }
    let shape = ("relative box vector", reals(entry(Entry::BoxShape).unwrap_or(&[0.0; 9])));
    if let Some(velocity) = entry(Entry::BoxVelocity) {
        let barostat =
            object([("ParrinelloRahmanBarostat version", VERSION), ("box velocity", reals(velocity)), shape]);
        parts.push(("ParrinelloRahmanBarostat".into(), barostat));
    } else if let Some(&[integral]) = entry(Entry::BarostatIntegral) {
        let barostat = object([
            ("FirstOrderPressureCoupling version", VERSION),
            ("conserved energy contribution", Value::Double(integral)),
            ("conserved energy step", Value::Long(-1)),
            shape,
        ]);
        parts.push((format!("FirstOrderPressureCoupling-{}", modular.barostat), barostat));
    }
    put_fields(xdr, &[], modular.is_double);
    put_fields(xdr, &parts, modular.is_double);
}

fn put_fields(xdr: &mut Xdr, fields: &[(String, Value)], is_double: bool) {
    xdr.ints(&[fields.len() as i32]);
    for (key, value) in fields {
        xdr.ints(&[key.len() as i32 + 1]).string(key);
        put_value(xdr, value, is_double);
    }
}

fn put_value(xdr: &mut Xdr, value: &Value, is_double: bool) {
    let tag = |letter: u8| [i32::from(letter)];
    match *value {
        Value::False => _ = xdr.ints(&tag(b'b')).ints(&[0]),
        Value::Int(number) => _ = xdr.ints(&tag(b'i')).ints(&[number]),
        Value::Long(number) => _ = xdr.ints(&tag(b'l')).long(number),
        Value::Real(number) if !is_double => _ = xdr.ints(&tag(b'f')).floats(&[number as f32]),
        Value::Real(number) | Value::Double(number) => _ = xdr.ints(&tag(b'd')).double(number),
        Value::Array(ref values) => {
            xdr.ints(&tag(b'A')).ints(&[values.len() as i32]);
            values.iter().for_each(|value| put_value(xdr, value, is_double));
        }
        Value::Object(ref fields) => put_fields(xdr.ints(&tag(b'O')), fields, is_double),
    }
}
