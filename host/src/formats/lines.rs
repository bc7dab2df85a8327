//! Numbered lines of text, of limited length.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use memchr::memchr3;

use super::{Parsed, fault};

/// The longest line of a text file, in bytes.
pub const MAX_LINE_BYTES: usize = 1 << 16;

/// The lines of a file that are not blank. A line ends with LF, CRLF or CR.
pub struct Lines<R> {
    input: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    text: String,
    number: usize,
    after_carriage_return: bool,
    peeked: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(input);
        Self {
            input: BufReader::new(decoder),
            text: String::new(),
            number: 0,
            after_carriage_return: false,
            peeked: false,
        }
    }

    /// The next line and its number, from 1.
    pub fn next(&mut self) -> Parsed<Option<(usize, &str)>> {
        if !std::mem::take(&mut self.peeked) {
            while self.advance()? && self.text.trim().is_empty() {}
        }
        Ok(Some((self.number, self.text.as_str())).filter(|(_, text)| !text.is_empty()))
    }

    /// What `next` will give, or nothing at the end.
    pub fn peek(&mut self) -> Parsed<&str> {
        self.next()?;
        self.peeked = true;
        Ok(&self.text)
    }

    /// Reads one line into `text`. Returns false, with `text` empty, at the end.
    fn advance(&mut self) -> Parsed<bool> {
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.clear();
        if std::mem::take(&mut self.after_carriage_return) && self.input.fill_buf()?.first() == Some(&b'\n') {
            self.input.consume(1);
        }
        self.number += 1;
        let mut ended = false;
        while !ended {
            let available = self.input.fill_buf()?;
            if available.is_empty() {
                break;
            }
            let end = memchr3(b'\n', b'\r', 0, available);
            let length = end.unwrap_or(available.len());
            bytes.extend(&available[..length]);
            if available.get(length) == Some(&0) {
                fault!(
                    "line {} holds a zero byte: this is no text file, npy array, or snapshot of NBODY6 or NEMO",
                    self.number
                );
            }
            if bytes.len() > MAX_LINE_BYTES {
                fault!("line {} is longer than the limit of {MAX_LINE_BYTES} bytes", self.number);
            }
            ended = end.is_some();
            self.after_carriage_return = available.get(length) == Some(&b'\r');
            self.input.consume(length + usize::from(ended));
        }
        self.text = String::from_utf8(bytes).expect("the decoder gives UTF-8");
        Ok(ended || !self.text.is_empty())
    }
}
