//! Writes XDR (RFC 4506): big-endian, in units of four bytes.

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
