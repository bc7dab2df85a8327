//! `mote bench gravity` and `mote bench tune`.

use anyhow::Result;

use super::{Family, Measured, Row};
use crate::Device;
use crate::cli::report::progress;
use crate::cli::trial::{Case, Trial, median_seconds};
use crate::device::DeviceKind;
use crate::stars::gravity::Order::{Eight, Four, Six, Two};
use crate::stars::gravity::Precision::{Double, DoubleSingle, Single};
use crate::stars::gravity::{Order, Precision, Settings, oracle};
use crate::tune::Search;

/// The schemes that rivals have.
const ALL_PAIRS: [(Order, Precision); 6] =
    [(Two, Single), (Two, DoubleSingle), (Two, Double), (Four, DoubleSingle), (Four, Double), (Six, Double)];
const OTHER_SCHEMES: [(Order, Precision); 6] = [
    (Four, Single),
    (Six, Single),
    (Six, DoubleSingle),
    (Eight, Single),
    (Eight, DoubleSingle),
    (Eight, Double),
];
const SINKS: [(Order, Precision); 4] = [(Two, Single), (Four, DoubleSingle), (Four, Double), (Six, Double)];

/// The radius of the neighbour lists is this over the cube root of N, which makes them about 24 long on average.
const LIST_RADIUS: f64 = 3.0;

const RATE: &str = "Ginteractions/s";

struct Bench<'a> {
    device: &'a Device,
    bodies: usize,
    rows: Vec<Row>,
    failures: Vec<String>,
}

pub fn measure(family: Family, bodies: usize, device: &Device) -> Result<Measured> {
    let mut bench = Bench { device, bodies, rows: Vec::new(), failures: Vec::new() };
    let case = |other_sinks| {
        move |(order, precision)| Case { settings: Settings::new(order, precision), bodies, other_sinks }
    };
    let mut cases = [&ALL_PAIRS.map(case(None))[..], &SINKS.map(case(Some(bodies)))].concat();
    if let Family::Gravity = family {
        cases.extend(OTHER_SCHEMES.map(case(None)));
    }

    let bar = progress(cases.len());
    for case in bar.wrap_iter(cases.into_iter()) {
        bar.set_message(case.name());
        match family {
            Family::Gravity => bench.gravity(case)?,
            _ => bench.race(case)?,
        }
    }
    if let (Family::Gravity, DeviceKind::Cpu) = (family, device.info().kind) {
        rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| bench.one_core())?;
    }

    Ok(Measured { bodies: Some(bodies), rows: bench.rows, failures: bench.failures })
}

impl Bench<'_> {
    fn note(&mut self, name: String, value: f64, unit: &'static str) {
        self.rows.push(Row::new(name, value, unit));
    }

    fn gravity(&mut self, case: Case) -> Result<()> {
        let name = case.name();
        let scheme = (case.settings.order, case.settings.precision);
        let mut trial = Trial::new(self.device, case)?;
        let parameters = trial.tune()?;
        let value = trial.rate(false)?;
        let accuracy = trial.accuracy()?;
        self.failures.extend((!accuracy.passed).then(|| name.clone()));
        let error = Some(accuracy.error);
        let parameters = Some(parameters);
        self.rows.push(Row { name: name.clone(), value, unit: RATE, error, parameters });

        if scheme.0 == Two || !ALL_PAIRS.contains(&scheme) {
            return Ok(());
        }
        for (suffix, radius) in [("nearest", 0.0), ("neighbours", LIST_RADIUS / (self.bodies as f64).cbrt())]
        {
            let entries = trial.gravity.neighbours(|_| radius * radius)?.addresses.len();
            let parameters = Some(format!("lists of {:.0} on average", entries as f64 / self.bodies as f64));
            self.rows.push(Row {
                name: format!("{name}/{suffix}"),
                value: trial.rate(true)?,
                unit: RATE,
                error: None,
                parameters,
            });
            if radius == 0.0 && scheme.0 == Four && case.other_sinks.is_none() {
                self.note(
                    format!("{name}/memory"),
                    self.device.bytes_in_use() as f64 / self.bodies as f64,
                    "bytes/body",
                );
            }
        }
        Ok(())
    }

    /// How much slower the race's winner is than the best, both as the exhaustive sweep timed them.
    fn race(&mut self, case: Case) -> Result<()> {
        let sweep = |search| -> Result<_> {
            let mut trial = Trial::new(self.device, case)?.afresh(search);
            trial.gravity.tuning.cache = None;
            Ok((trial.tune()?, trial))
        };
        let (winner, raced) = sweep(Search::Race)?;
        let (best, swept) = sweep(Search::Exhaustive)?;
        let name = case.name().replace("gravity", "tune");
        for (raced, swept) in raced.gravity.tuning.latest().zip(swept.gravity.tuning.latest()) {
            let scores: Vec<_> =
                swept.scores().map(|(plan, score)| (plan.to_string(), score.unwrap_or(f64::NAN))).collect();
            let score_of = |wanted: &str| {
                scores.iter().find(|(plan, _)| plan == wanted).map_or(f64::NAN, |found| found.1)
            };
            let loss = |plan: &str| 100.0 * (score_of(plan) / score_of(&best) - 1.0);
            self.note(format!("{name}/winner-loss"), loss(&winner), "%");
            self.note(format!("{name}/default-loss"), loss(&scores[0].0), "%");
            self.note(
                format!("{name}/launches"),
                100.0 * raced.timed_launches() as f64 / (5 * scores.len()) as f64,
                "%",
            );
        }
        Ok(())
    }

    /// The `cpu` device against the scalar oracle. Call it in a pool of one thread.
    fn one_core(&mut self) -> Result<()> {
        let settings = Settings::new(Four, Double);
        let bodies = self.bodies.min(4096);
        for other_sinks in [None, Some(bodies)] {
            let case = Case { settings, bodies, other_sinks };
            let mut trial = Trial::new(self.device, case)?;
            trial.gravity.set_cache(None);
            trial.tune()?;
            self.note(format!("{}/one-core", case.name()), trial.rate(false)?, RATE);
            if other_sinks.is_some() {
                let seconds = median_seconds(self.device, || {
                    std::hint::black_box(oracle::fields(&settings, &trial.sinks, &trial.sources));
                    Ok(())
                })?;
                self.note(
                    "gravity/oracle/4/double/one-core".into(),
                    (bodies * bodies) as f64 / seconds * 1e-9,
                    RATE,
                );
            }
        }
        Ok(())
    }
}
