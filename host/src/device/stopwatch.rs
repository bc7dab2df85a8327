//! The autotuner's clocks.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use cust::event::{Event, EventStatus};

use super::Device;
use crate::tune::{Lap, Stopwatch};

/// For devices whose launches return when they are done.
#[derive(Default)]
pub struct WallClock {
    started: Option<Instant>,
    laps: VecDeque<Lap>,
}

impl Stopwatch for WallClock {
    fn start(&mut self) {
        self.started = Some(Instant::now());
    }

    fn stop(&mut self) {
        self.laps.push_back(self.started.take().map_or(Lap::Lost, |start| Lap::Took(start.elapsed())));
    }

    fn poll(&mut self) -> Option<Lap> {
        self.laps.pop_front()
    }
}

/// CUDA events in the device's stream.
pub struct Events {
    /// The opening event, and how many modules were loaded by then.
    started: Option<(Event, usize)>,
    laps: VecDeque<Option<[Event; 2]>>,
    spare: Vec<Event>,
    /// Last, so that the device outlives the events.
    device: Device,
}

impl Events {
    pub fn new(device: Device) -> Self {
        Self { started: None, laps: VecDeque::new(), spare: Vec::new(), device }
    }
}

impl Stopwatch for Events {
    fn start(&mut self) {
        let gpu = self.device.gpu();
        self.started = gpu.mark(self.spare.pop()).ok().map(|event| (event, gpu.modules_loaded()));
    }

    fn stop(&mut self) {
        let gpu = self.device.gpu();
        // A lap in which a kernel was compiled has timed the compiler.
        let start = self.started.take().filter(|(_, modules)| *modules == gpu.modules_loaded());
        self.laps.push_back(start.and_then(|(start, _)| Some([start, gpu.mark(self.spare.pop()).ok()?])));
    }

    fn poll(&mut self) -> Option<Lap> {
        let mut lap = Lap::Lost;
        if let Some([start, stop]) = self.laps.front()? {
            if stop.query() == Ok(EventStatus::NotReady) {
                return None;
            }
            if let Ok(milliseconds) = stop.elapsed_time_f32(start) {
                lap = Lap::Took(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) * 1e-3));
            }
        }
        self.spare.extend(self.laps.pop_front()?.into_iter().flatten());
        Some(lap)
    }
}
