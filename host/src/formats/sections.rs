//! Arrays of numbers by name: what a run saves of itself. Any may be absent, so a feature adds its own freely.

use std::collections::BTreeMap;

use bytemuck::Pod;

use crate::error::require;
use crate::{Error, Result};

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

/// Named arrays, as bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sections(BTreeMap<String, Vec<u8>>);

impl Sections {
    /// Adds or replaces an array.
    pub fn put<T: Pod>(&mut self, name: &str, values: &[T]) {
        self.0.insert(name.into(), bytemuck::cast_slice(values).to_vec());
    }

    /// Adds or replaces all the arrays of `other`.
    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    /// Every name with its bytes.
    pub fn entries(&self) -> Vec<(&str, &[u8])> {
        self.0.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())).collect()
    }

    /// The array of that name, if there is one.
    pub fn optional<T: Pod>(&self, name: &str) -> Result<Option<Vec<T>>> {
        let Some(bytes) = self.0.get(name) else { return Ok(None) };
        require!(bytes.len().is_multiple_of(size_of::<T>()), "the saved run's `{name}` ends within a number");
        Ok(Some(bytemuck::pod_collect_to_vec(bytes)))
    }

    /// The single value of that name, if there is one.
    pub fn optional_value<T: Pod>(&self, name: &str) -> Result<Option<T>> {
        self.0.contains_key(name).then(|| self.value(name)).transpose()
    }

    /// An array that must be there.
    pub fn array<T: Pod>(&self, name: &str) -> Result<Vec<T>> {
        self.optional(name)?.ok_or_else(|| Error::Invalid(format!("the saved run has no `{name}`")))
    }

    /// An array that must be there, with `len` elements.
    pub fn array_of_len<T: Pod>(&self, name: &str, len: usize) -> Result<Vec<T>> {
        let values = self.array(name)?;
        require!(values.len() == len, "the saved run's `{name}` has {} elements, not {len}", values.len());
        Ok(values)
    }

    /// A single value that must be there.
    pub fn value<T: Pod>(&self, name: &str) -> Result<T> {
        Ok(self.array_of_len(name, 1)?[0])
    }
}
