//! Gathers what a run input asks for and mote lacks, so that one message can name it all.

use std::fmt::Display;

use crate::Result;
use crate::error::refuse;

#[derive(Default)]
pub struct Refusals(Vec<String>);

impl Refusals {
    pub fn add(&mut self, options: impl IntoIterator<Item = String>) {
        self.0.extend(options);
    }

    /// Refuses the mdp option `name` at this value, unless it `is_supported`.
    pub fn unless(&mut self, is_supported: bool, name: &str, value: impl Display) {
        self.add((!is_supported).then(|| format!("{name} = {value}")));
    }

    /// Refuses the mdp option `name` at this value if it has no `meaning` for the engine.
    pub fn if_none<T>(&mut self, meaning: Option<T>, name: &str, value: impl Display) -> Option<T> {
        self.unless(meaning.is_some(), name, value);
        meaning
    }

    /// Returns `value` if nothing has been refused. It may be `None` only if something has.
    pub fn or<T>(self, value: Option<T>) -> Result<T> {
        refuse(self.0)?;
        Ok(value.expect("what cannot be described has been refused"))
    }
}
