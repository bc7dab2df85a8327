//! Numbers and strings from a file's bytes. Nothing is allocated that the bytes left could not fill.

use std::borrow::Cow;
use std::fmt::Display;

use crate::formats::{Fault, Parsed, fault};

/// How a file spells its values. All of them are big-endian.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub version: u32,
    pub double_precision: bool,
    /// Values follow each other without padding. Otherwise they are XDR, where each fills 4 or 8 bytes.
    pub packed: bool,
}

/// The types of fixed size.
#[derive(Clone, Copy)]
pub enum Field {
    /// A flag or a character.
    Byte,
    Short,
    Int,
    Float,
    Long,
    Double,
    /// A `Float` or a `Double`, by the file's precision.
    Real,
}

pub struct Cursor<'a> {
    rest: &'a [u8],
    section: &'static str,
    pub encoding: Encoding,
}

/// Returns the [`Fault`] of a value that no grompp writes.
macro_rules! damaged {
    ($input:expr, $($message:tt)+) => {
        return Err($input.damage(format_args!($($message)+)))
    };
}
pub(super) use damaged;

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], encoding: Encoding) -> Self {
        Self { rest: bytes, section: "header", encoding }
    }

    /// Names the part of the file that follows, for messages.
    pub fn enter(&mut self, section: &'static str) {
        self.section = section;
    }

    pub fn damage(&self, what: impl Display) -> Fault {
        Fault::Contents(format!("the file is damaged in its {}: {what}", self.section))
    }

    /// Whether the file is of this version or a later one.
    pub fn since(&self, version: u32) -> bool {
        self.encoding.version >= version
    }

    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    /// Bytes left over mean that something before them was misread.
    pub fn finish(&self) -> Parsed<()> {
        if !self.rest.is_empty() {
            damaged!(self, "{} bytes follow the last value", self.rest.len());
        }
        Ok(())
    }

    fn size_of(&self, field: Field) -> usize {
        match field {
            Field::Byte if self.encoding.packed => 1,
            Field::Short if self.encoding.packed => 2,
            Field::Real if self.encoding.double_precision => 8,
            Field::Byte | Field::Short | Field::Int | Field::Float | Field::Real => 4,
            Field::Long | Field::Double => 8,
        }
    }

    /// A packed body's length has been checked, so only in XDR can the cause be a cut.
    fn shortage(&self, what: impl Display) -> Fault {
        if self.encoding.packed {
            return self.damage(what);
        }
        Fault::Contents(format!(
            "the file has been cut short, or is damaged, in its {}: {what}",
            self.section
        ))
    }

    fn take(&mut self, bytes: usize) -> Parsed<&'a [u8]> {
        let taken = self.rest.split_off(..bytes);
        taken.ok_or_else(|| {
            self.shortage(format_args!("{bytes} bytes are needed and {} left", self.rest.len()))
        })
    }

    pub fn skip(&mut self, field: Field, count: usize) -> Parsed<&mut Self> {
        self.take(self.size_of(field).saturating_mul(count))?;
        Ok(self)
    }

    /// Skips fields that came with a version.
    pub fn skip_since(&mut self, version: u32, field: Field, count: usize) -> Parsed<&mut Self> {
        self.skip(field, if self.since(version) { count } else { 0 })
    }

    /// The bits of one field.
    /// Skips fields that only files before `version` have.
    pub fn skip_before(&mut self, version: u32, field: Field, count: usize) -> Parsed<&mut Self> {
        self.skip(field, if self.since(version) { 0 } else { count })
    }

    pub fn unsigned(&mut self, field: Field) -> Parsed<u64> {
        Ok(self.take(self.size_of(field))?.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    pub fn int(&mut self) -> Parsed<i32> {
        Ok(self.unsigned(Field::Int)? as i32)
    }

    pub fn long(&mut self) -> Parsed<i64> {
        Ok(self.unsigned(Field::Long)? as i64)
    }

    pub fn byte(&mut self) -> Parsed<u8> {
        // XDR may extend a character's sign.
        Ok(self.unsigned(Field::Byte)? as u8)
    }

    pub fn flag(&mut self) -> Parsed<bool> {
        match self.unsigned(Field::Byte)? {
            0 => Ok(false),
            1 => Ok(true),
            // Before GROMACS 2019 these were integers, and some hold the bit of an option.
            _ if !self.since(*super::version::SUPPORTED.start()) => Ok(true),
            other => damaged!(self, "a yes or no has the value {other}"),
        }
    }

    /// A finite `Float`, `Double` or `Real`.
    pub fn number(&mut self, field: Field) -> Parsed<f64> {
        let bits = self.unsigned(field)?;
        let value = match self.size_of(field) {
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        };
        if !value.is_finite() {
            fault!("a number in its {} is {value}, and must be finite", self.section);
        }
        Ok(value)
    }

    pub fn real(&mut self) -> Parsed<f64> {
        self.number(Field::Real)
    }

    pub fn array<T: Copy + Default, const N: usize>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<[T; N]> {
        let mut values = [T::default(); N];
        for value in &mut values {
            *value = read(self)?;
        }
        Ok(values)
    }

    pub fn matrix(&mut self) -> Parsed<[[f64; 3]; 3]> {
        self.array(|input| input.array(Self::real))
    }

    /// The list grows as it is read, so a false count costs no memory. `read` must consume bytes.
    pub fn list<T>(&mut self, count: usize, mut read: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        (0..count).map(|_| read(self)).collect()
    }

    /// Finite vectors, in bulk: they are most of a large file.
    pub fn vectors(&mut self, count: usize) -> Parsed<Vec<[f64; 3]>> {
        fn decode<const N: usize>(bytes: &[u8], value: impl Fn([u8; N]) -> f64) -> Vec<[f64; 3]> {
            bytes.as_chunks().0.as_chunks().0.iter().map(|vector| vector.map(&value)).collect()
        }
        let bytes = self.take(count.saturating_mul(3 * self.size_of(Field::Real)))?;
        let vectors = if self.encoding.double_precision {
            decode(bytes, f64::from_be_bytes)
        } else {
            decode(bytes, |bytes| f32::from_be_bytes(bytes).into())
        };
        if let Some(row) = vectors.as_flattened().iter().position(|value| !value.is_finite()).map(|at| at / 3)
        {
            fault!(
                "row {row} (counted from 0) of its {} is {:?}, and must be finite",
                self.section,
                vectors[row]
            );
        }
        Ok(vectors)
    }

    /// Accepts a number of things only if the file has a byte left for each.
    pub fn fitting(&self, count: i64, things: &str) -> Parsed<usize> {
        let left = self.rest.len();
        match usize::try_from(count) {
            Ok(count) if count <= left => Ok(count),
            Ok(_) => Err(self.shortage(format_args!("{count} {things} do not fit in the {left} bytes left"))),
            Err(_) => damaged!(self, "it counts {count} {things}"),
        }
    }

    /// The number of things that follow.
    pub fn count(&mut self, things: &str) -> Parsed<usize> {
        let count = self.int()?;
        self.fitting(count.into(), things)
    }

    /// Accepts an index into `count` things.
    pub fn in_range(&self, index: i64, thing: &str, count: usize) -> Parsed<u32> {
        match u32::try_from(index) {
            Ok(index) if (index as usize) < count => Ok(index),
            _ => damaged!(self, "it refers to {thing} {index} (counted from 0), and there are {count}"),
        }
    }

    pub fn index(&mut self, thing: &str, count: usize) -> Parsed<u32> {
        let index = self.int()?;
        self.in_range(index.into(), thing, count)
    }

    /// The item that the next index refers to.
    pub fn pick<T: Clone>(&mut self, thing: &str, items: &[T]) -> Parsed<T> {
        Ok(items[self.index(thing, items.len())? as usize].clone())
    }

    pub fn string(&mut self) -> Parsed<Cow<'a, str>> {
        // XDR's own length follows one that counts a final zero, which is not stored.
        let length =
            if self.encoding.packed { self.long()? } else { self.skip(Field::Int, 1)?.int()?.into() };
        let length = self.fitting(length, "characters")?;
        let stored = self.take(if self.encoding.packed { length } else { length.next_multiple_of(4) })?;
        Ok(String::from_utf8_lossy(&stored[..length]))
    }
}
