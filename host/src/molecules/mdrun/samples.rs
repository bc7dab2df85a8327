//! `separate-dhdl-file = no`: the rows of `dhdl.xvg` wait for the next frame of energies, and go into its blocks.

use crate::formats::cpt::PendingSamples;
use crate::formats::edr::{Block, Part};
use crate::molecules::dynamics::Observation;
use crate::molecules::run::dhdl::{DhdlTable, Series};

/// The numbers of the block that describes the samples, and of one that has a series.
const DESCRIPTION: i32 = 4;
const SERIES: i32 = 6;

pub struct Samples {
    table: DhdlTable,
    /// The time between them.
    spacing: f64,
    pub pending: PendingSamples,
}

impl Samples {
    /// `pending` is what a checkpoint has of them. Those of other series are left out.
    pub fn new(mut table: DhdlTable, time_step: f64, pending: Option<PendingSamples>) -> Self {
        let start_lambda = table.options.init_lambda;
        table.series.retain(|series| start_lambda < 0.0 || !matches!(series, Series::Energy));
        let count = table.series.len();
        let none = PendingSamples { series: vec![Vec::new(); count], start_time: 0.0, start_lambda };
        Self {
            spacing: time_step * f64::from(table.options.nstdhdl),
            pending: pending.filter(|pending| pending.series.len() == count).unwrap_or(none),
            table,
        }
    }

    pub fn add(&mut self, observation: &Observation) {
        if self.pending.series.iter().all(Vec::is_empty) {
            self.pending.start_time = observation.time;
        }
        for (series, value) in self.pending.series.iter_mut().zip(self.table.values(observation)) {
            series.push(value as f32);
        }
    }

    /// The blocks of a frame, with all samples so far.
    pub fn take(&mut self) -> Vec<Block> {
        let table = &self.table;
        let options = &table.options;
        let gain = options.delta_lambda * f64::from(options.nstdhdl);
        let mut numbers =
            vec![table.temperature, self.pending.start_time, self.spacing, options.init_lambda, gain];
        let mut components = None;
        if let Some(state) = options.init_lambda_state.filter(|_| options.init_lambda < 0.0) {
            numbers.extend(table.components().map(|component| table.own_lambda(component)));
            let all = [state, table.components().count()].into_iter().chain(table.components());
            components = Some(Part::Ints(all.map(|number| number as i32).collect()));
        }
        let parts = [Part::Doubles(numbers)].into_iter().chain(components).collect();
        let mut blocks = vec![Block { number: DESCRIPTION, parts }];
        for (series, values) in table.series.iter().zip(&mut self.pending.series) {
            let (kind, lambdas) = match *series {
                Series::Difference(state) => {
                    ([0, 0], table.components().map(|component| options.states[state][component]).collect())
                }
                Series::Slope(own) => (
                    [1, table.components().take_while(|&other| other < own).count() as i32],
                    vec![options.init_lambda],
                ),
                Series::Energy => ([2, 0], Vec::new()),
                Series::Work => ([3, 0], Vec::new()),
            };
            let parts =
                vec![Part::Ints(kind.into()), Part::Doubles(lambdas), Part::Floats(std::mem::take(values))];
            blocks.push(Block { number: SERIES, parts });
        }
        blocks
    }
}
