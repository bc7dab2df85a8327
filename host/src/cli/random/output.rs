//! Writes a stream's values as they are made, a batch at a time.

use std::fmt::Debug;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::marker::PhantomData;
use std::path::Path;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use kernels_gpu::random::Long;
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use serde_json::json;

use crate::Device;
use crate::cli::report::Report;
use crate::formats::write_whole;
use crate::random::{Distribution, RandomBuffer, Stream, name_of};

/// Values that are in memory at a time.
const BATCH: u64 = 1 << 18;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Hexadecimal, a block's words to a line. Floats show their bits.
    Hex,
    /// Decimal, one value a line, with the fewest digits that read back exactly.
    Text,
    /// The values' bytes, least significant first.
    Raw,
    /// A NumPy array.
    Npy,
}

impl Format {
    pub fn require_fit_for_standard_output(self, json: bool) -> Result<()> {
        if matches!(self, Self::Raw | Self::Npy) {
            ensure!(!json, "binary values and --json cannot share standard output: add -o FILE");
            ensure!(
                !io::stdout().is_terminal(),
                "binary values are not for a terminal: add -o FILE, or a pipe"
            );
        }
        Ok(())
    }
}

pub trait Value: Pod + Debug + AutoSerialize {
    const USUAL_FORMAT: Format;

    fn bits(self) -> u64 {
        bytemuck::try_cast(self).unwrap_or_else(|_| bytemuck::cast::<_, u32>(self).into())
    }
}

impl Value for u32 {
    const USUAL_FORMAT: Format = Format::Hex;
}

impl Value for u64 {
    const USUAL_FORMAT: Format = Format::Hex;
}

impl Value for f32 {
    const USUAL_FORMAT: Format = Format::Text;
}

impl Value for f64 {
    const USUAL_FORMAT: Format = Format::Text;
}

pub struct Request<T, D> {
    pub stream: Stream,
    pub distribution: D,
    pub first: u64,
    pub count: u64,
    pub format: Format,
    pub value: PhantomData<T>,
}

impl<T: Value, D: Distribution<T>> Request<T, D> {
    /// To standard output, until the reader has seen enough.
    pub fn print(&self, device: &Device, json: bool) -> Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        let written = if json { self.write_json(device, &mut out) } else { self.write(device, &mut out) };
        written.and_then(|()| Ok(out.flush()?)).or_else(|error| match error.downcast_ref::<io::Error>() {
            Some(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            _ => Err(error),
        })
    }

    /// To a pipe, a device, or a file that appears whole or not at all.
    pub fn save(&self, device: &Device, path: &Path) -> Result<Report> {
        write_whole(path, |file| self.write(device, file).map_err(io::Error::other))?;
        let mut summary = self.summary(device);
        summary["output"] = path.display().to_string().into();
        Ok(Report::new(format!("wrote {} values to {}", self.count, path.display()), summary))
    }

    fn summary(&self, device: &Device) -> serde_json::Value {
        let Stream { generator, key, counter, library, lead } = self.stream;
        let digits = generator.word_bits() as usize / 4;
        let hex = |long: Long, count| -> Vec<String> {
            generator.unpack(long, count).iter().map(|word| format!("{word:0digits$x}")).collect()
        };
        json!({
            "device": device.info().name,
            "generator": generator.family().name,
            "rounds": generator.rounds(),
            "like": library.map(|library| library.to_string()),
            "key": hex(key, generator.key_words()),
            "counter": hex(counter, generator.words()),
            "offset": self.first + u64::from(lead),
            "distribution": name_of(D::CONVERSION),
            "count": self.count,
        })
    }

    /// Hands each batch to `write`, with the number of values before it.
    fn for_each_batch(
        &self,
        device: &Device,
        mut write: impl FnMut(u64, &[T]) -> io::Result<()>,
    ) -> Result<()> {
        let mut buffer = RandomBuffer::new(device, self.count.min(BATCH) as usize)?;
        // Writing takes far longer than filling, so no winner is worth keeping.
        buffer.set_cache(None);
        let mut done = 0;
        while done < self.count {
            buffer.fill(&self.stream, self.distribution, self.first + done)?;
            let values = buffer.read((self.count - done).min(BATCH) as usize)?;
            write(done, &values)?;
            done += values.len() as u64;
        }
        Ok(())
    }

    fn write(&self, device: &Device, out: &mut dyn Write) -> Result<()> {
        if self.format == Format::Npy {
            WriteOptions::new_header_only()
                .dtype(T::default_dtype())
                .shape(&[self.count])
                .writer(&mut *out)
                .write_header_only()?;
        }
        let line = self.stream.generator.words() as u64;
        let digits = 2 * size_of::<T>();
        self.for_each_batch(device, |before, values| match self.format {
            Format::Raw | Format::Npy => out.write_all(bytemuck::cast_slice(values)),
            Format::Text => values.iter().try_for_each(|value| writeln!(out, "{value:?}")),
            Format::Hex => values.iter().zip(before + 1..).try_for_each(|(value, number)| {
                let gap = if number % line == 0 || number == self.count { '\n' } else { ' ' };
                write!(out, "{:0digits$x}{gap}", value.bits())
            }),
        })
    }

    /// The summary and a last field `values`, which is written as it comes because it may not fit in memory.
    fn write_json(&self, device: &Device, out: &mut dyn Write) -> Result<()> {
        let summary = self.summary(device).to_string();
        let digits = 2 * size_of::<T>();
        let head = format!("{},\"values\":[", summary.trim_end_matches('}'));
        out.write_all(head.as_bytes())?;
        self.for_each_batch(device, |before, values| {
            values.iter().zip(before..).try_for_each(|(value, index)| {
                let comma = if index == 0 { "" } else { "," };
                match self.format {
                    Format::Hex => write!(out, "{comma}\"{:0digits$x}\"", value.bits()),
                    _ => write!(out, "{comma}{value:?}"),
                }
            })
        })?;
        Ok(writeln!(out, "]}}")?)
    }
}
