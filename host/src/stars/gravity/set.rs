//! A set of predicted bodies on the device, as the pair loops read it.

use kernels_gpu::stars::gravity::{Bodies, Frame, PredictArgs, Quad, Scheme, record_len};

use super::{Body, Order};
use crate::Result;
use crate::device::{Buffer, Device, Shape, Span};

/// The block size of kernels that give each item a thread.
pub const ITEM_THREADS: u32 = 128;

/// Bodies as the predictor reads them.
pub fn records(bodies: impl ExactSizeIterator<Item = Body>, order: Order) -> Vec<f64> {
    let mut records = Vec::with_capacity(bodies.len() * record_len(order.number()) as usize);
    for body in bodies {
        records.extend([body.mass, body.time]);
        records.extend([body.position, body.velocity].as_flattened());
        records.extend(body.derivatives[..order.number() as usize - 2].as_flattened());
    }
    records
}

/// The bodies that [`records`] were made from, each with its place as its id.
pub fn bodies_in(records: &[f64], order: Order) -> Vec<Body> {
    let bodies = records.chunks(record_len(order.number()) as usize).zip(0..).map(|(record, id)| {
        let mut body = Body { id, mass: record[0], time: record[1], ..Body::default() };
        let motion = [&mut body.position, &mut body.velocity].into_iter().chain(&mut body.derivatives);
        motion.zip(record[2..].chunks(3)).for_each(|(vector, stored)| vector.copy_from_slice(stored));
        body
    });
    bodies.collect()
}

pub struct BodySet {
    device: Device,
    scheme: &'static Scheme,
    pub count: u32,
    pub ids: Buffer<u32>,
    /// The record that each body comes from.
    pub addresses: Buffer<u32>,
    pub exact_quads: Buffer<Quad>,
    rounded_quads: Buffer<Quad>,
    /// The time and frame that the quads are for, if they are up to date.
    predicted: Option<(f64, Frame)>,
}

impl BodySet {
    pub fn new(device: &Device, scheme: &'static Scheme) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            scheme,
            count: 0,
            ids: device.buffer(0)?,
            addresses: device.buffer(0)?,
            exact_quads: device.buffer(0)?,
            rounded_quads: device.buffer(0)?,
            predicted: None,
        })
    }

    /// Says which records make up the set, and their ids. After a failure the set is empty.
    pub fn enrol(&mut self, addresses: &[u32], ids: &[u32]) -> Result<()> {
        assert_eq!(addresses.len(), ids.len());
        self.count = 0;
        self.predicted = None;
        self.ids.assign(ids)?;
        self.addresses.assign(addresses)?;
        self.make_room(ids.len() as u32)
    }

    /// Sizes the set. Its addresses and ids must be written before it is predicted.
    pub fn make_room(&mut self, count: u32) -> Result<()> {
        self.count = 0;
        self.predicted = None;
        self.ids.reserve(count as usize)?;
        self.addresses.reserve(count as usize)?;
        self.exact_quads.reserve((count * self.scheme.exact_quads) as usize)?;
        self.rounded_quads.reserve((count * self.scheme.rounded_quads) as usize)?;
        self.count = count;
        Ok(())
    }

    /// Says that the records have changed.
    pub fn invalidate(&mut self) {
        self.predicted = None;
    }

    /// Brings the set up to date.
    ///
    /// # Safety
    /// `records` must be a live buffer of this device with a record at every enrolled address.
    pub unsafe fn predict(&mut self, records: Span<f64>, time: f64, frame: Frame) -> Result<()> {
        if self.predicted == Some((time, frame)) {
            return Ok(());
        }
        let addresses = self.addresses.span();
        let exact = self.exact();
        let rounded = self.working();
        let args = PredictArgs { records, addresses, exact, rounded, frame, time };
        // SAFETY: `enrol` sized the planes for `count` bodies, and each thread writes one body.
        unsafe { self.device.launch(&self.scheme.predict, Shape::covering(self.count, ITEM_THREADS), args) }?;
        self.predicted = Some((time, frame));
        Ok(())
    }

    /// The bodies in double.
    pub fn exact(&self) -> Bodies {
        self.over(&self.exact_quads)
    }

    /// The bodies in the scheme's precision.
    pub fn working(&self) -> Bodies {
        self.over(self.working_quads())
    }

    pub fn working_quads(&self) -> &Buffer<Quad> {
        if self.scheme.rounded_quads > 0 { &self.rounded_quads } else { &self.exact_quads }
    }

    fn over(&self, quads: &Buffer<Quad>) -> Bodies {
        Bodies {
            quads: quads.span(),
            ids: self.ids.first(self.count as usize),
            stride: self.count,
            count: self.count,
        }
    }
}
