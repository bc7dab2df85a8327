//! `mote tune verify`: a wrong answer must never win a race.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::molecular_trial::{MolecularTrial, TOLERANCE};
use super::report::{Report, progress, table, verdict};
use super::trial::{Case, Trial, size_for};
use crate::Device;
use crate::molecules::forces::nonbonded::{self, Output, Plan, System, samples};
use crate::stars::gravity::Settings;

/// What came of all the candidates for one job.
#[derive(Default, Serialize)]
struct Check {
    name: String,
    size: String,
    candidates: usize,
    /// The worst of their errors.
    error: f64,
    failed: Vec<String>,
}

impl Check {
    fn record(&mut self, candidate: String, error: f64, passed: bool) {
        self.candidates += 1;
        self.error = self.error.max(error);
        self.failed.extend((!passed).then_some(candidate));
    }
}

pub fn run(device: &Device, all_settings: Vec<Settings>, with_molecules: bool) -> Result<Report> {
    // Neither is a whole number of warps. On a GPU the larger spans several of the largest blocks.
    let few = 33;
    let many = size_for(device, [7001, 1301, 301]);
    let sizes = [(few, None), (many, None), (many, Some(few)), (few, Some(many))];
    let cases = all_settings.into_iter().flat_map(|settings| {
        let deterministic =
            Case { settings: Settings { deterministic: true, ..settings }, bodies: many, other_sinks: None };
        sizes
            .map(|(bodies, other_sinks)| Case { settings, bodies, other_sinks })
            .into_iter()
            .chain([deterministic])
    });
    let cases: Vec<Case> = cases.collect();

    let mut checks = Vec::new();
    let bar = progress(cases.len());
    for case in bar.wrap_iter(cases.into_iter()) {
        bar.set_message(case.name());
        checks.push(gravity(device, case)?);
    }
    if with_molecules {
        let side = size_for(device, [13, 9, 7]);
        for (settings, system) in
            [samples::water([side; 3], false), samples::water([side; 3], true), samples::argon(side / 2)]
        {
            checks.extend(molecules(device, settings, &system)?);
        }
    }

    let rows = checks.iter().map(|Check { name, size, candidates, error, failed }| {
        [
            name.clone(),
            size.clone(),
            candidates.to_string(),
            format!("{error:.1e}"),
            verdict(failed.is_empty()),
        ]
    });
    let text = table(["kernel", "size", "candidates", "worst error", "check"], rows);
    let failures = checks.iter().flat_map(|Check { name, size, failed, .. }| {
        failed.iter().map(move |candidate| format!("{name} at {size} with {candidate}"))
    });
    Ok(Report {
        text,
        json: json!({ "device": device.info().name, "rows": checks }),
        failures: failures.collect(),
    })
}

fn gravity(device: &Device, case: Case) -> Result<Check> {
    let mut trial = Trial::new(device, case)?;
    let truth = trial.truth();
    let size = format!("{} x {}", trial.sinks.len(), case.bodies);
    let mut check = Check { name: case.name(), size, ..Check::default() };
    let mut first = None;
    trial.gravity.for_each_candidate(|candidate, fields| {
        let accuracy = truth.judge(&fields);
        let repeats = !case.settings.deterministic || *first.get_or_insert_with(|| fields.clone()) == fields;
        check.record(candidate.to_string(), accuracy.error, accuracy.passed && repeats);
    })?;
    Ok(check)
}

fn molecules(device: &Device, settings: nonbonded::Settings, system: &System) -> Result<Vec<Check>> {
    let mut trial = MolecularTrial::new(device, settings, system)?;
    trial.nonbonded.follow()?;
    let check = |output| {
        let tuner = trial.nonbonded.tuner(output)?;
        let plans: Vec<Plan> = tuner.scores().map(|(plan, _)| *plan).collect();
        let mut check =
            Check { name: tuner.name().into(), size: system.positions.len().to_string(), ..Check::default() };
        for plan in plans {
            trial.nonbonded.add_forces_by(output, &plan)?;
            let forces = trial.nonbonded.take_sums()?;
            let error = trial.error(&forces);
            check.record(plan.to_string(), error, error <= TOLERANCE);
        }
        Ok(check)
    };
    [Output::Forces, Output::Everything].into_iter().map(check).collect()
}
