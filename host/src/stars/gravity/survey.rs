//! Checks, bounds and orders sources whose records are only on the device, with the results of the host's own loops.

use kernels_gpu::borrowed::{
    CENTRE, CentreArgs, DEAL, DealArgs, SAMPLE, SUMMARISE, SURVEY, SummariseArgs, SurveyArgs, THREADS,
    finding, mass_class,
};
use kernels_gpu::molecules::nonbonded::{SCAN, SCAN_THREADS, ScanArgs};
use kernels_gpu::simt::WARP;
use kernels_gpu::stars::gravity::{CHUNK, record_len};

use super::sources::Sources;
use super::types::LARGEST;
use super::{Body, Bounds, Order};
use crate::Result;
use crate::device::{Buffer, Device, Shape, Strided};

/// The threads of the survey and the sort. What the host reads grows with them, and not with the bodies.
const MOST_THREADS: u32 = 4096;

pub struct Survey {
    device: Device,
    record_len: u32,
    count: u32,
    centre: [[f64; 3]; 2],
    found: [f64; finding::COUNT],
}

impl Survey {
    /// Refuses the bodies that [`Body::check`] does. There must be at least one.
    pub fn of(device: &Device, records: &Buffer<f64>, order: Order) -> Result<Self> {
        let record_len = record_len(order.number());
        let count = records.len() as u32 / record_len;
        let step = count / SAMPLE + 1;
        let shape = Shape::covering(count.min(MOST_THREADS), THREADS);
        let centre = device.upload(&[0.0; 6])?;
        let findings = device.buffer((shape.blocks[0] * THREADS / WARP) as usize * finding::COUNT)?;
        let sample = CentreArgs {
            records: records.span(),
            centre: centre.span(),
            stride: step * record_len,
            count: count.div_ceil(step),
        };
        let all = SurveyArgs {
            records: records.span(),
            centre: centre.span(),
            findings: findings.span(),
            limit: LARGEST,
            record_len,
            count,
        };
        // SAFETY: both only read the records. One value has the middle rank, and each warp has its own findings.
        unsafe {
            device.launch(&CENTRE, Shape::covering(sample.count, THREADS).with_rows(6), sample)?;
            device.launch(&SURVEY, shape, all)?;
        }

        let findings = findings.read(findings.len())?;
        let found: [f64; finding::COUNT] = std::array::from_fn(|number| {
            let values = findings.iter().skip(number).step_by(finding::COUNT).copied();
            if number == finding::MASSIVE { values.sum() } else { values.fold(f64::NEG_INFINITY, f64::max) }
        });
        if found[finding::FAULT] > 0.0 {
            let row = count - found[finding::FAULT] as u32;
            let record = Strided::within(records.span(), (row * record_len).into(), [1, 8], [0, 1]);
            // SAFETY: it lies in the records.
            let numbers: Vec<f64> = unsafe { device.read_borrowed(record) }?;
            let [position, velocity] = [2, 5].map(|first| [0, 1, 2].map(|axis| numbers[first + axis]));
            let refusal =
                Body { mass: numbers[0], position, velocity, ..Body::default() }.check(row as usize);
            return Err(refusal.expect_err("the kernel makes the same checks"));
        }
        let centre = bytemuck::cast_slice(&centre.read(6)?)[0];
        Ok(Self { device: device.clone(), record_len, count, centre, found })
    }

    pub fn bounds(&self) -> Bounds {
        let reach = std::array::from_fn(|level| self.found[finding::REACH + level]);
        Bounds {
            origin: self.centre[0],
            drift: self.centre[1],
            heaviest: self.found[finding::HEAVIEST],
            reach,
        }
    }

    pub fn massive(&self) -> u32 {
        self.found[finding::MASSIVE] as u32
    }

    pub fn lightest(&self) -> f64 {
        -self.found[finding::MINUS_LIGHTEST]
    }

    /// Fills the set and the summaries of the sources that have adopted the surveyed records.
    pub fn draw_up_roster(&self, sources: &mut Sources) -> Result<()> {
        let &Self { ref device, record_len, count, .. } = self;
        let heaviest_class = mass_class(self.found[finding::HEAVIEST]);
        let last_row = if self.massive() > 0 { heaviest_class - mass_class(self.lightest()) + 1 } else { 0 };
        let run_len = count.div_ceil(MOST_THREADS);
        let runs = count.div_ceil(run_len);
        let mut places = device.buffer(((last_row + 1) * runs + 1) as usize)?;
        places.zero()?;
        let chunks = count.div_ceil(CHUNK);
        sources.summaries.reserve(chunks as usize)?;
        sources.set.make_room(count)?;

        let records = sources.records.span();
        let none = places.first(0);
        let addresses = sources.set.addresses.span();
        let ids = sources.set.ids.span();
        let summaries = sources.summaries.span();
        let places = places.span();
        let dealing = DealArgs {
            records,
            places,
            addresses,
            ids,
            record_len,
            count,
            runs,
            run_len,
            heaviest_class,
            last_row,
        };
        let scanning =
            ScanArgs { rows: places, padded_sums: none, len: places.len() as u32 - 1, multiple: 1 };
        let summing_up = SummariseArgs { records, addresses, summaries, record_len, count };
        // SAFETY: the survey of these records found the range of the classes. A thread has its own column of
        // `places`, and after the scan each body has its own place below `count`.
        unsafe {
            device.launch(&DEAL, Shape::covering(runs, THREADS), DealArgs { addresses: none, ..dealing })?;
            device.launch(&SCAN, Shape::row(1, SCAN_THREADS), scanning)?;
            device.launch(&DEAL, Shape::covering(runs, THREADS), dealing)?;
            device.launch(&SUMMARISE, Shape::covering(chunks * WARP, THREADS), summing_up)
        }
    }
}
