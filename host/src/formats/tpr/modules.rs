//! The key-value trees that end a file, where mdrun's modules keep their options.

use std::collections::{BTreeMap, BTreeSet};

use super::cursor::Field::{Byte, Double, Float, Int, Long};
use super::cursor::{Cursor, damaged};
use super::features::Feature;
use super::version;
use crate::formats::Parsed;

/// Real trees are four deep. A damaged one must not exhaust the stack.
const MAX_DEPTH: usize = 32;

/// Longer keys are cut, so that a damaged file cannot fill the memory with names.
const MAX_KEY: usize = 80;

#[derive(Default)]
pub struct Modules {
    active: BTreeSet<String>,
    /// Each real number with its module, by the keys that lead to it from the module's own.
    numbers: BTreeMap<String, (String, f64)>,
    /// The keys that lead to the value that is being read: a section, a module, and so on.
    path: Vec<String>,
}

impl Modules {
    pub fn read(input: &mut Cursor) -> Parsed<Self> {
        let mut modules = Self::default();
        if input.since(version::MODULE_OPTIONS) {
            modules.read_object(input)?;
        }
        if input.since(version::MODULE_STATE) {
            // What grompp worked out for the modules, which switches nothing on.
            Self::default().read_object(input)?;
        }
        Ok(modules)
    }

    /// The modules that are switched on.
    pub fn features(&self) -> impl Iterator<Item = Feature> {
        self.active.iter().map(|name| match name.as_str() {
            "electric-field" => Feature::ElectricField,
            "density-guided-simulation" => Feature::DensityGuided,
            "qmmm-cp2k" => Feature::Cp2k,
            "colvars" => Feature::Colvars,
            "nnpot" => Feature::NeuralNetwork,
            "fmm" => Feature::FastMultipole,
            _ => Feature::OtherModule(name.clone()),
        })
    }

    /// The real numbers of the modules that are switched on.
    pub fn active_options(self) -> BTreeMap<String, f64> {
        let of_active = self.numbers.into_iter().filter(|(_, (module, _))| self.active.contains(module));
        of_active.map(|(name, (_, value))| (name, value)).collect()
    }

    fn read_object(&mut self, input: &mut Cursor) -> Parsed<()> {
        for _ in 0..input.count("module options")? {
            let key = input.string()?.chars().take(MAX_KEY).collect();
            self.read_value(input, key)?;
        }
        Ok(())
    }

    fn read_value(&mut self, input: &mut Cursor, key: String) -> Parsed<()> {
        if self.path.len() >= MAX_DEPTH {
            damaged!(input, "module options are nested more than {MAX_DEPTH} deep");
        }
        let module = self.path.get(1).or(self.path.first()).cloned().unwrap_or_default();
        self.path.push(key.clone());
        let mut switches_on = false;
        match input.byte()? {
            b'b' if key == "active" => switches_on = input.flag()?,
            b's' => switches_on = input.string()? != "inactive" && module == "fmm" && key == "backend",
            tag @ (b'f' | b'd') => {
                let value = input.number(if tag == b'f' { Float } else { Double })?;
                switches_on = module == "electric-field" && key == "E0" && value != 0.0;
                self.numbers.insert(self.path[1..].join("-"), (module.clone(), value));
            }
            b'O' => self.read_object(input)?,
            b'A' => {
                for _ in 0..input.count("values of a module option")? {
                    self.read_value(input, String::new())?;
                }
            }
            b'b' | b'c' | b'u' => _ = input.skip(Byte, 1)?,
            b'i' => _ = input.skip(Int, 1)?,
            b'l' => _ = input.skip(Long, 1)?,
            tag => damaged!(input, "a module option has the unknown type {tag}"),
        }
        self.path.pop();
        if switches_on {
            self.active.insert(module);
        }
        Ok(())
    }
}
