//! The autotuner against a scripted clock.

mod cache;
mod ranks;
mod states;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mote::tune::{Autotuner, Lap, Stopwatch};

/// A stream of launches whose times the test dictates. A lap is ready `lag` launches after it closes.
#[derive(Clone, Default)]
struct Script(Arc<Mutex<Stream>>);

#[derive(Default)]
struct Stream {
    lag: usize,
    launches: usize,
    last: Option<Lap>,
    laps: VecDeque<(usize, Lap)>,
}

impl Stopwatch for Script {
    fn start(&mut self) {
        self.0.lock().unwrap().last = None;
    }

    fn stop(&mut self) {
        let mut stream = self.0.lock().unwrap();
        let lap = (stream.launches + stream.lag, stream.last.unwrap_or(Lap::Took(Duration::ZERO)));
        stream.laps.push_back(lap);
    }

    fn poll(&mut self) -> Option<Lap> {
        let mut stream = self.0.lock().unwrap();
        let now = stream.launches;
        stream.laps.pop_front_if(|(ready, _)| *ready <= now).map(|(_, lap)| lap)
    }
}

impl Script {
    fn lagging(lag: usize) -> Self {
        Self(Arc::new(Mutex::new(Stream { lag, ..Stream::default() })))
    }

    /// A tuner over `0..count`.
    fn tuner(&self, count: usize) -> Autotuner<usize> {
        Autotuner::new("scripted", 0..count, Box::new(self.clone())).unwrap()
    }

    /// A launch that takes `seconds`. NaN loses its lap.
    fn launch(&self, seconds: f64) {
        let mut stream = self.0.lock().unwrap();
        stream.launches += 1;
        stream.last = Some(Duration::try_from_secs_f64(seconds).map_or(Lap::Lost, Lap::Took));
    }

    /// One call of the tuner. Returns the candidate that it gave.
    fn call(&self, tuner: &mut Autotuner<usize>, seconds: impl FnOnce(usize) -> f64) -> usize {
        let candidate = tuner.begin();
        self.launch(seconds(candidate));
        tuner.end();
        candidate
    }

    /// Calls until there is a winner. Returns every candidate given.
    fn sweep(&self, tuner: &mut Autotuner<usize>, mut seconds: impl FnMut(usize) -> f64) -> Vec<usize> {
        let mut given = Vec::new();
        while !tuner.is_complete() {
            given.push(self.call(tuner, &mut seconds));
            assert!(given.len() < 10_000, "the sweep does not end");
        }
        given
    }
}

/// Times in which `best` wins clearly.
fn favouring(best: usize) -> impl Fn(usize) -> f64 + Copy {
    move |candidate| 1.0 + 0.1 * candidate.abs_diff(best) as f64
}
