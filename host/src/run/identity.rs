//! What makes two runs the same run.

use std::collections::BTreeMap;
use std::hash::Hasher;

use serde::{Deserialize, Serialize};

/// A command, its input, and the options that a resumed run may not change.
#[derive(Serialize, Deserialize)]
pub struct Identity {
    command: String,
    /// A hash of the input's values, so that its name and its format do not matter.
    input: String,
    /// By flag. One that is unset or at its default is absent, so that a new option does not disown old checkpoints.
    options: BTreeMap<String, String>,
    /// What an absent option stands for. These values are part of the checkpoint's format.
    #[serde(skip)]
    defaults: BTreeMap<String, String>,
}

impl Identity {
    pub fn new(command: &str, input: &[&[u8]]) -> Self {
        let mut hash = fnv::FnvHasher::default();
        input.iter().for_each(|bytes| hash.write(bytes));
        Self {
            command: command.into(),
            input: format!("{:016x}", hash.finish()),
            options: BTreeMap::new(),
            defaults: BTreeMap::new(),
        }
    }

    /// Adds an option, if it is set. A switch has an empty value.
    pub fn with(mut self, flag: &str, value: Option<String>) -> Self {
        self.options.extend(value.map(|value| (flag.into(), value)));
        self
    }

    /// Sets an option that always has a value.
    pub fn with_default(mut self, flag: &str, value: String, default: &str) -> Self {
        self.defaults.insert(flag.into(), default.into());
        self.options.remove(flag);
        self.with(flag, (value != default).then_some(value))
    }

    /// The value of a flag, unless it is unset or at its default.
    pub fn option(&self, flag: &str) -> Option<&str> {
        self.options.get(flag).map(String::as_str)
    }

    /// Why a checkpoint of this run cannot be resumed as `wanted`.
    pub(super) fn difference_from(&self, wanted: &Self) -> Option<String> {
        const WAY_OUT: &str = "choose another folder, or start again with --force";
        if self.command != wanted.command {
            return Some(format!(
                "this is a checkpoint of `mote {}`: {WAY_OUT}",
                self.command.escape_debug()
            ));
        }
        if self.input != wanted.input {
            return Some(format!(
                "this is a checkpoint of another input: give the file that it began with, {WAY_OUT}"
            ));
        }
        let mut flags: Vec<&String> = self.options.keys().chain(wanted.options.keys()).collect();
        // Version 1 spelled out the defaults too.
        let value = |run: &Self, flag: &str| run.options.get(flag).or(wanted.defaults.get(flag)).cloned();
        flags.retain(|flag| value(self, flag) != value(wanted, flag));
        flags.sort();
        flags.dedup();
        let list = |run: &Self| {
            flags.iter().map(|flag| spell(flag, value(run, flag))).collect::<Vec<_>>().join(", ")
        };
        (!flags.is_empty()).then(|| {
            format!(
                "this run began with {}, and now has {}: repeat its settings, {WAY_OUT}",
                list(self),
                list(wanted)
            )
        })
    }
}

fn spell(flag: &str, value: Option<String>) -> String {
    match value {
        Some(value) => format!("{flag} {value}").trim_end().escape_debug().to_string(),
        None => format!("no {}", flag.escape_debug()),
    }
}
