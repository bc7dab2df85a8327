//! The key-value trees that end a file, where mdrun's modules keep their options.

use std::collections::BTreeSet;

use super::cursor::Field::{Byte, Double, Float, Int, Long};
use super::cursor::{Cursor, damaged};
use super::features::Feature;
use super::version;
use crate::formats::Parsed;

/// Real trees are four deep. A damaged one must not exhaust the stack.
const MAX_DEPTH: usize = 32;

/// The modules that are switched on.
pub fn read(input: &mut Cursor) -> Parsed<Vec<Feature>> {
    let mut active = BTreeSet::new();
    read_object(input, "", 0, &mut active)?;
    if input.since(version::MODULE_STATE) {
        // What grompp worked out for the modules, which switches nothing on.
        read_object(input, "", 0, &mut BTreeSet::new())?;
    }
    let feature = |name: String| match name.as_str() {
        "electric-field" => Feature::ElectricField,
        "density-guided-simulation" => Feature::DensityGuided,
        "qmmm-cp2k" => Feature::Cp2k,
        "colvars" => Feature::Colvars,
        "nnpot" => Feature::NeuralNetwork,
        "fmm" => Feature::FastMultipole,
        _ => Feature::OtherModule(name),
    };
    Ok(active.into_iter().map(feature).collect())
}

/// The root holds sections, and a section holds modules. `module` names the one that this object is in.
fn read_object(input: &mut Cursor, module: &str, depth: usize, active: &mut BTreeSet<String>) -> Parsed<()> {
    let mut on = false;
    for _ in 0..input.count("module options")? {
        let key = input.string()?;
        on |= read_value(input, if depth < 2 { &key } else { module }, &key, depth + 1, active)?;
    }
    if on {
        active.insert(module.chars().take(80).collect());
    }
    Ok(())
}

/// Returns whether this value switches its module on.
fn read_value(
    input: &mut Cursor,
    module: &str,
    key: &str,
    depth: usize,
    active: &mut BTreeSet<String>,
) -> Parsed<bool> {
    if depth > MAX_DEPTH {
        damaged!(input, "module options are nested more than {MAX_DEPTH} deep");
    }
    let field = match (input.byte()?, module, key) {
        (b'b', _, "active") => return input.flag(),
        (b'f', "electric-field", "E0") => return Ok(input.number(Float)? != 0.0),
        (b'd', "electric-field", "E0") => return Ok(input.number(Double)? != 0.0),
        (b's', "fmm", "backend") => return Ok(input.string()? != "inactive"),
        (b's', ..) => return input.string().map(|_| false),
        (b'O', ..) => return read_object(input, module, depth, active).map(|()| false),
        (b'A', ..) => {
            for _ in 0..input.count("values of a module option")? {
                read_value(input, module, "", depth + 1, active)?;
            }
            return Ok(false);
        }
        (b'b' | b'c' | b'u', ..) => Byte,
        (b'i', ..) => Int,
        (b'l', ..) => Long,
        (b'f', ..) => Float,
        (b'd', ..) => Double,
        (tag, ..) => damaged!(input, "a module option has the unknown type {tag}"),
    };
    input.skip(field, 1)?;
    Ok(false)
}
