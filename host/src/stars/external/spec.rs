//! A potential as it is typed: `name:key=value,key=value`.

use crate::error::require;
use crate::{Error, Result};

/// A parameter of a potential. None may be negative.
pub struct Key {
    name: &'static str,
    may_be_zero: bool,
}

impl Key {
    pub const fn positive(name: &'static str) -> Self {
        Self { name, may_be_zero: false }
    }

    pub const fn positive_or_zero(name: &'static str) -> Self {
        Self { name, may_be_zero: true }
    }

    pub fn allows(&self, value: f64) -> bool {
        value > 0.0 || (self.may_be_zero && value == 0.0)
    }
}

/// Names and keys match in any case.
pub struct Spec<'a> {
    name: &'a str,
    settings: Vec<(&'a str, &'a str)>,
}

impl<'a> Spec<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let Some((name, list)) = text.split_once(':') else {
            return Ok(Self { name: text.trim(), settings: Vec::new() });
        };
        let setting = |item: &'a str| match item.split_once('=') {
            Some((key, value)) => Ok((key.trim(), value.trim())),
            None => Err(Error::Invalid(format!("'{item}' is not of the form key=value"))),
        };
        Ok(Self { name: name.trim(), settings: list.split(',').map(setting).collect::<Result<_>>()? })
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn has_settings(&self) -> bool {
        !self.settings.is_empty()
    }

    /// The value of each of `keys`, which must be just those that were given.
    pub fn values(&self, keys: &[Key]) -> Result<Vec<f64>> {
        let form = Vec::from_iter(keys.iter().map(|key| format!("{}=NUMBER", key.name))).join(",");
        let usage = format!("write {}:{form}", self.name);
        for (given, _) in &self.settings {
            let is_known = keys.iter().any(|key| key.name.eq_ignore_ascii_case(given));
            require!(is_known, "it has no parameter '{given}': {usage}");
        }
        keys.iter().map(|key| self.value(key, &usage)).collect()
    }

    fn value(&self, key: &Key, usage: &str) -> Result<f64> {
        let name = key.name;
        let mut given = self.settings.iter().filter(|(given, _)| name.eq_ignore_ascii_case(given));
        let (_, text) = given.next().ok_or_else(|| Error::Invalid(format!("{name} is missing: {usage}")))?;
        require!(given.next().is_none(), "{name} is given twice");
        let value = text.parse().unwrap_or(f64::NAN);
        require!(value.is_finite(), "{name} must be a finite number, not '{text}'");
        let range = if key.may_be_zero { "positive or zero" } else { "positive" };
        require!(key.allows(value), "{name} must be {range}, not {text}");
        Ok(value)
    }
}
