//! GROMACS's checkpoints, as far as the runs that mote can do need them.

use std::collections::BTreeMap;

use super::cpt_modular;
use super::xdr::{Xdr, XdrReader};
use super::{Parsed, fault};

const HEADER_MAGIC: i32 = 171_817;
const FOOTER_MAGIC: i32 = 171_819;

/// GROMACS 2018 wrote this version, and every later release reads it.
const WRITTEN_VERSION: i32 = 17;

/// The first versions with the flags of a pull's history, and with those of the modular simulator.
const PULL_HISTORY: i32 = 18;
const MODULAR_SIMULATOR: i32 = 22;

/// The version that GROMACS 2026 writes.
const NEWEST_VERSION: i32 = 23;

/// How an array says what its elements are.
const INT: i32 = 0;
const FLOAT: i32 = 1;
const DOUBLE: i32 = 2;

/// A part of the state, numbered by its bit in the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// Each component of lambda.
    Lambdas = 0,
    Box = 1,
    /// The box's elements over its first, where a barostat keeps its shape.
    BoxShape = 2,
    BoxVelocity = 3,
    LastPressure = 4,
    NoseHooverXi = 5,
    ThermostatIntegral = 6,
    Positions = 7,
    Velocities = 8,
    NoseHooverRate = 18,
    /// Which of the states of a free-energy run it is in, or -1.
    LambdaState = 24,
    BarostatIntegral = 27,
    /// Of each pull group, in the step before. It is NaN for one that does not need it.
    PullCentres = 28,
}

impl Entry {
    const ALL: [Self; 13] = [
        Self::Lambdas,
        Self::Box,
        Self::BoxShape,
        Self::BoxVelocity,
        Self::LastPressure,
        Self::NoseHooverXi,
        Self::ThermostatIntegral,
        Self::Positions,
        Self::Velocities,
        Self::NoseHooverRate,
        Self::LambdaState,
        Self::BarostatIntegral,
        Self::PullCentres,
    ];

    fn bit(self) -> i32 {
        1 << self as i32
    }

    /// Whether it is in `f64` whatever the precision of the rest.
    fn is_double(self) -> bool {
        matches!(
            self,
            Self::NoseHooverXi
                | Self::NoseHooverRate
                | Self::ThermostatIntegral
                | Self::BarostatIntegral
                | Self::PullCentres
        )
    }

    /// `None` if the header does not say.
    fn len(self, atoms: usize, temperature_groups: usize, chain_length: usize) -> Option<usize> {
        Some(match self {
            Self::Box | Self::BoxShape | Self::BoxVelocity | Self::LastPressure => 9,
            Self::NoseHooverXi | Self::NoseHooverRate => temperature_groups * chain_length,
            Self::ThermostatIntegral => temperature_groups,
            Self::Positions | Self::Velocities => 3 * atoms,
            Self::BarostatIntegral | Self::LambdaState => 1,
            Self::Lambdas => 7,
            Self::PullCentres => return None,
        })
    }
}

/// Sums of each energy term over some steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sums {
    /// All steps that have passed.
    pub steps: i64,
    /// The steps whose energies are in the sums.
    pub samples: i64,
    pub totals: Vec<f64>,
    /// Of the squared distances from the mean. Empty if they are not kept.
    pub squared_deviations: Vec<f64>,
}

/// The samples of a free-energy run that wait for the next frame of energies.
#[derive(Clone, Debug, PartialEq)]
pub struct PendingSamples {
    pub series: Vec<Vec<f32>>,
    /// The time of the first sample.
    pub start_time: f64,
    /// `init-lambda`.
    pub start_lambda: f64,
}

/// What a run has summed of its energies.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EnergyHistory {
    pub since_last_frame: Sums,
    pub whole_run: Sums,
    pub samples: Option<PendingSamples>,
}

/// How much of an output a checkpoint counts.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputMark {
    pub name: String,
    pub length: i64,
    /// How many bytes before that length the digest covers, or -1 if there is none.
    pub digested: i32,
    pub md5: [u8; 16],
}

/// What the modular simulator wants to find besides the entries. It is not read back.
#[derive(Clone, Debug, Default)]
pub struct Modular {
    /// `pcoupl`.
    pub barostat: String,
    /// How far Nosé-Hoover chains are into a coupling, in ps.
    pub chain_time: f64,
    /// Whether the run has `pull = yes`.
    pub is_pulled: bool,
    /// Whether its tree is in double precision. It reads only its own.
    pub is_double: bool,
}

/// A run at the start of a step.
#[derive(Debug, Default)]
pub struct Cpt {
    pub is_double: bool,
    /// If it is the modular simulator's, whose velocities are half a step behind under `md-vv` too.
    pub modular: Option<Modular>,
    pub atoms: usize,
    pub temperature_groups: usize,
    /// The links of each one's Nosé-Hoover chain.
    pub chain_length: usize,
    /// As a `.tpr` file numbers it.
    pub integrator: i32,
    /// Counts the run's starts, from 1.
    pub part: i32,
    pub step: i64,
    pub time: f64,
    /// Every number is finite but for [`Entry::PullCentres`], and each entry has its proper length.
    pub state: BTreeMap<Entry, Vec<f64>>,
    pub history: Option<EnergyHistory>,
    /// The log comes first.
    pub outputs: Vec<OutputMark>,
}

/// The bits of the energy history's entries, in their order in the file.
mod history {
    pub const TERMS: i32 = 1;
    pub const DEVIATIONS: i32 = 2;
    pub const TOTALS: i32 = 4;
    pub const SAMPLES: i32 = 8;
    pub const RUN_TOTALS: i32 = 16;
    pub const RUN_SAMPLES: i32 = 32;
    pub const STEPS: i32 = 64;
    pub const RUN_STEPS: i32 = 128;
    pub const SUMS: i32 = 255;
    /// The four entries of pending samples.
    pub const PENDING: i32 = 15 << 8;
}

impl Cpt {
    /// In single precision. GROMACS measures the kinetic energy again, since it is left out.
    pub fn encode(&self) -> Vec<u8> {
        let program = concat!("mote ", env!("CARGO_PKG_VERSION"));
        let state_bits = self.state.keys().map(|entry| entry.bit()).sum();
        let history_bits = self
            .history
            .as_ref()
            .map_or(0, |own| history::SUMS | own.samples.as_ref().map_or(0, |_| history::PENDING));
        let mut xdr = Xdr::default();
        xdr.ints(&[HEADER_MAGIC]).string(program).string("").string("").string("").string(program).string("");
        let version = if self.modular.is_some() { MODULAR_SIMULATOR } else { WRITTEN_VERSION };
        xdr.ints(&[version, 0]).string("");
        xdr.ints(&[self.atoms as i32, self.temperature_groups as i32, self.chain_length as i32, 0, 0]);
        xdr.ints(&[self.integrator, self.part]).long(self.step).double(self.time);
        // One rank with one domain, and then the bits of each kind of history.
        xdr.ints(&[1, 1, 1, 1, 0]).ints(&[state_bits, 0, history_bits, 0, 0, 0, 0]);
        if self.modular.is_some() {
            xdr.ints(&[0, 1]);
        }

        for (entry, values) in &self.state {
            if entry.is_double() {
                put_doubles(&mut xdr, values);
            } else if *entry == Entry::LambdaState {
                xdr.ints(&[1, INT, values[0] as i32]);
            } else {
                let singles: Vec<f32> = values.iter().map(|&value| value as f32).collect();
                xdr.ints(&[singles.len() as i32, FLOAT]).floats(&singles);
            }
        }
        if let Some(EnergyHistory { since_last_frame: latest, whole_run: run, samples }) = &self.history {
            xdr.ints(&[1, INT, run.totals.len() as i32]);
            put_doubles(&mut xdr, &latest.squared_deviations);
            put_doubles(&mut xdr, &latest.totals).long(latest.samples);
            put_doubles(&mut xdr, &run.totals).long(run.samples).long(latest.steps).long(run.steps);
            if let Some(PendingSamples { series, start_time, start_lambda }) = samples {
                xdr.ints(&[series.len() as i32]);
                series.iter().for_each(|values| _ = xdr.ints(&[values.len() as i32, FLOAT]).floats(values));
                put_doubles(put_doubles(&mut xdr, &[*start_time]), &[*start_lambda]);
            }
        }
        xdr.ints(&[self.outputs.len() as i32]);
        for output in &self.outputs {
            xdr.string(&output.name)
                .long(output.length)
                .ints(&[output.digested])
                .ints(&output.md5.map(i32::from));
        }
        if let Some(modular) = &self.modular {
            cpt_modular::put_state(&mut xdr, self, modular);
        }
        xdr.ints(&[FOOTER_MAGIC]);
        xdr.0
    }

    /// Whatever follows the state and the list of outputs is left unread.
    pub fn parse(bytes: &[u8]) -> Parsed<Self> {
        let input = &mut XdrReader(bytes);
        if input.int().ok() != Some(HEADER_MAGIC) {
            fault!("this is not a checkpoint of GROMACS or of `mote mdrun`");
        }
        (0..6).try_for_each(|_| input.string().map(drop))?;
        let version = input.int()?;
        if !(WRITTEN_VERSION..=NEWEST_VERSION).contains(&version) {
            fault!(
                "it has version {version}, and mote reads {WRITTEN_VERSION} to {NEWEST_VERSION}, of GROMACS 2018 to 2026"
            );
        }
        let is_double = input.int()? == 1;
        input.string()?;
        let [atoms, temperature_groups, chain_length] = [input.count()?, input.count()?, input.count()?];
        let [_barostat_chains, _lambda_states, integrator, part] = input.ints()?;
        let step = input.long()?;
        let time = input.double()?;
        input.ints::<5>()?; // the ranks and their domains
        let [state_bits, kinetic_bits, history_bits] = input.ints()?;
        // Expanded ensembles, essential dynamics, swapping and AWH, and then pulling.
        let further = 4 + usize::from(version >= PULL_HISTORY);
        let has_further = (0..further).try_fold(false, |any, _| input.int().map(|bits| any || bits != 0))?;
        let is_modular = version >= MODULAR_SIMULATOR && input.int()? != 0;
        let known_bits: i32 = Entry::ALL.iter().map(|entry| entry.bit()).sum();
        if has_further
            || state_bits & !known_bits != 0
            || history_bits & !(history::SUMS | history::PENDING) != 0
        {
            fault!("it holds the state of a method that mote lacks, such as AWH or an expanded ensemble");
        }

        let mut state = BTreeMap::new();
        for entry in Entry::ALL.into_iter().filter(|entry| state_bits & entry.bit() != 0) {
            state.insert(entry, array(input)?);
        }
        skip_kinetic_energies(input, kinetic_bits)?;
        let history = (history_bits != 0).then(|| read_history(input, history_bits)).transpose()?;
        let outputs = (0..input.count()?).map(|_| read_output(input)).collect::<Parsed<_>>()?;
        if is_modular {
            // The entries so far say what the run has, but their values are stale.
            let mut present = cpt_modular::read_state(input)?;
            state.iter_mut().for_each(|(entry, values)| *values = present.remove(entry).unwrap_or_default());
        }
        for (entry, values) in &state {
            if entry.len(atoms, temperature_groups, chain_length).is_some_and(|len| len != values.len())
                || (*entry != Entry::PullCentres && !values.iter().all(|value| value.is_finite()))
            {
                fault!("the checkpoint is damaged: its {entry:?} has the wrong length, or is not finite");
            }
        }
        Ok(Self {
            is_double,
            modular: is_modular.then(Modular::default),
            atoms,
            temperature_groups,
            chain_length,
            integrator,
            part,
            step,
            time,
            state,
            history,
            outputs,
        })
    }
}

fn put_doubles<'a>(xdr: &'a mut Xdr, values: &[f64]) -> &'a mut Xdr {
    values.iter().fold(xdr.ints(&[values.len() as i32, DOUBLE]), |xdr, &value| xdr.double(value))
}

fn array(input: &mut XdrReader<&[u8]>) -> Parsed<Vec<f64>> {
    let count = input.count()?;
    match input.int()? {
        INT => (0..count).map(|_| input.int().map(f64::from)).collect(),
        kind @ (FLOAT | DOUBLE) => input.reals(count, kind == DOUBLE),
        kind => fault!("the checkpoint is damaged: an array has elements of the unknown type {kind}"),
    }
}

fn skip_kinetic_energies(input: &mut XdrReader<&[u8]>, bits: i32) -> Parsed<()> {
    /// These entries have a tensor for each group, and say how many before their array does.
    const TENSORS: [u32; 3] = [1, 4, 5];
    for entry in (0..i32::BITS).filter(|entry| bits >> entry & 1 != 0) {
        if TENSORS.contains(&entry) {
            input.int()?;
        }
        array(input)?;
    }
    Ok(())
}

fn read_history(input: &mut XdrReader<&[u8]>, bits: i32) -> Parsed<EnergyHistory> {
    let arrays =
        |input: &mut XdrReader<&[u8]>, bit| if bits & bit != 0 { array(input) } else { Ok(Vec::new()) };
    let long = |input: &mut XdrReader<&[u8]>, bit| if bits & bit != 0 { input.long() } else { Ok(0) };
    let mut latest = Sums::default();
    let mut run = Sums::default();
    arrays(input, history::TERMS)?;
    latest.squared_deviations = arrays(input, history::DEVIATIONS)?;
    latest.totals = arrays(input, history::TOTALS)?;
    latest.samples = long(input, history::SAMPLES)?;
    run.totals = arrays(input, history::RUN_TOTALS)?;
    run.samples = long(input, history::RUN_SAMPLES)?;
    latest.steps = long(input, history::STEPS)?;
    run.steps = long(input, history::RUN_STEPS)?;
    let samples = (bits & history::PENDING != 0).then(|| read_samples(input)).transpose()?;
    Ok(EnergyHistory { since_last_frame: latest, whole_run: run, samples })
}

fn read_samples(input: &mut XdrReader<&[u8]>) -> Parsed<PendingSamples> {
    let narrowed = |values: Vec<f64>| values.into_iter().map(|value| value as f32).collect();
    let series = (0..input.count()?).map(|_| array(input).map(narrowed)).collect::<Parsed<_>>()?;
    let (&[start_time], &[start_lambda]) = (&array(input)?[..], &array(input)?[..]) else {
        fault!("the checkpoint is damaged: its free-energy samples have no single start");
    };
    Ok(PendingSamples { series, start_time, start_lambda })
}

fn read_output(input: &mut XdrReader<&[u8]>) -> Parsed<OutputMark> {
    Ok(OutputMark {
        name: input.string()?,
        length: input.long()?,
        digested: input.int()?,
        md5: input.ints()?.map(|byte| byte as u8),
    })
}
