//! XDR (RFC 4506): big-endian, in units of four bytes.

use std::io::{self, Read};

use super::{Parsed, fault};

#[derive(Default)]
pub struct Xdr(pub Vec<u8>);

impl Xdr {
    pub fn ints(&mut self, values: &[i32]) -> &mut Self {
        self.0.extend(values.iter().flat_map(|value| value.to_be_bytes()));
        self
    }

    pub fn floats(&mut self, values: &[f32]) -> &mut Self {
        self.ints(bytemuck::cast_slice(values))
    }

    pub fn long(&mut self, value: i64) -> &mut Self {
        self.0.extend(value.to_be_bytes());
        self
    }

    pub fn double(&mut self, value: f64) -> &mut Self {
        self.long(value.to_bits() as i64)
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        self.ints(&[text.len() as i32]).0.extend(text.bytes());
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self
    }
}

/// No count is trusted before the bytes for it have been read.
pub struct XdrReader<R>(pub R);

impl<R: Read> XdrReader<R> {
    fn bytes<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn int(&mut self) -> Parsed<i32> {
        self.bytes().map(i32::from_be_bytes)
    }

    pub fn ints<const N: usize>(&mut self) -> Parsed<[i32; N]> {
        let mut values = [0; N];
        for value in &mut values {
            *value = self.int()?;
        }
        Ok(values)
    }

    pub fn count(&mut self) -> Parsed<usize> {
        match self.int()? {
            count @ 0.. => Ok(count as usize),
            count => fault!("the file is damaged: it counts {count} of something"),
        }
    }

    pub fn long(&mut self) -> Parsed<i64> {
        self.bytes().map(i64::from_be_bytes)
    }

    pub fn double(&mut self) -> Parsed<f64> {
        self.bytes().map(f64::from_be_bytes)
    }

    pub fn reals(&mut self, count: usize, are_double: bool) -> Parsed<Vec<f64>> {
        let mut real =
            || if are_double { self.double() } else { self.bytes().map(f32::from_be_bytes).map(f64::from) };
        (0..count).map(|_| real()).collect()
    }

    pub fn string(&mut self) -> Parsed<String> {
        let length = self.count()?;
        let padded = length.next_multiple_of(4);
        let mut bytes = Vec::new();
        if self.0.by_ref().take(padded as u64).read_to_end(&mut bytes)? < padded {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        Ok(String::from_utf8_lossy(&bytes[..length]).into())
    }
}
