//! `pullx.xvg` and `pullf.xvg`: the values of the pull coordinates, and the forces along them.

use kernels_gpu::molecules::global_state::Clock;
use kernels_gpu::molecules::pull::Reading;

use crate::Result;
use crate::formats::tpr::{Pull, PullCoordinate, RunInput};
use crate::formats::xvg;
use crate::intervals::next_multiple;
use crate::molecules::dynamics::Simulation;
use crate::molecules::forces::pull::{KEPT_ROWS, NAME};

/// Some text for the table of values, and some for that of forces.
pub type Texts = [String; 2];

/// The header of each table that a run has.
pub type Headers = [Option<String>; 2];

/// Turns the readings that a run has left on its device into rows.
pub struct PullTables {
    pull: Pull,
    clock: Clock,
    /// Between the readings.
    interval: i64,
    /// The first step whose readings have not been fetched.
    fetched_to: i64,
}

impl PullTables {
    /// For a run whose next step is `step`. `None` if it has no such table, as a minimisation has not.
    pub fn of(input: &RunInput, step: i64) -> Option<Self> {
        let pull = input.parameters.rare.pull.clone().filter(|pull| !pull.coordinates.is_empty())?;
        let interval = pull.reading_interval();
        let clock = Clock { start: input.parameters.tinit, time_step: input.parameters.dt };
        let has_rows = interval > 0 && !input.parameters.integrator.is_minimiser();
        has_rows.then_some(Self { pull, clock, interval, fetched_to: step })
    }

    fn intervals(&self) -> [i64; 2] {
        [self.pull.nstxout, self.pull.nstfout].map(i64::from)
    }

    pub fn headers(&self) -> Headers {
        let coordinates = || (1..).zip(&self.pull.coordinates);
        let has_angles = self.pull.coordinates.iter().any(PullCoordinate::is_angle);
        let [angles, torques] = if has_angles { [", deg", ", kJ/mol/rad"] } else { [""; 2] };
        let blank = bytemuck::Zeroable::zeroed();
        let values = coordinates().flat_map(|(number, coordinate)| {
            self.columns(coordinate, &blank).into_iter().map(move |(name, _)| format!("{number}{name}"))
        });
        let forces = coordinates().map(|(number, _): (u32, _)| number.to_string());
        let [has_values, has_forces] = self.intervals().map(|interval| interval > 0);
        [
            has_values.then(|| header("Pull COM", &format!("Position (nm{angles})"), values.collect())),
            has_forces
                .then(|| header("Pull force", &format!("Force (kJ/mol/nm{torques})"), forces.collect())),
        ]
    }

    /// A coordinate's columns in the table of values, each with what follows its number in the legend.
    fn columns(&self, coordinate: &PullCoordinate, reading: &Reading) -> Vec<(String, f64)> {
        let unit = if coordinate.is_angle() { 1_f64.to_degrees() } else { 1.0 };
        let mut columns = vec![(String::new(), unit * reading.value)];
        if self.pull.print_ref_value {
            columns.push((" ref".into(), unit * reading.reference));
        }
        let mut add_vector = |name: String, vector: [f64; 3]| {
            let axes = (0..3).filter(|&axis| coordinate.dim[axis]);
            columns.extend(axes.map(|axis| (format!("{name}{}", ["X", "Y", "Z"][axis]), vector[axis])));
        };
        let groups = coordinate.groups.len();
        for link in (0..groups / 2).filter(|_| self.pull.print_components) {
            let ends =
                if groups > 2 { format!(" g {}-{}", 2 * link + 1, 2 * link + 2) } else { String::new() };
            add_vector(format!("{ends} d"), reading.links[link]);
        }
        for group in (0..groups).filter(|_| self.pull.print_com) {
            add_vector(format!(" g {} ", group + 1), reading.centres[group]);
        }
        columns
    }

    /// The step at which the run must stop and fetch, since the device can keep no more.
    pub fn horizon(&self) -> i64 {
        self.fetched_to.saturating_add(KEPT_ROWS as i64 * self.interval)
    }

    /// The rows of the steps that have been taken since the last call. It waits for the device only if there are any.
    pub fn fetch(&mut self, simulation: &mut Simulation) -> Result<Texts> {
        let end = simulation.step();
        let first = next_multiple(self.fetched_to, self.interval);
        self.fetched_to = end;
        let mut texts = Texts::default();
        let Some(dynamics) = simulation.dynamics().filter(|_| first < end) else { return Ok(texts) };
        let words = dynamics.readings(NAME)?;
        let rows =
            Vec::from_iter(bytemuck::cast_slice::<_, Reading>(&words).chunks(self.pull.coordinates.len()));
        for step in (first..end).step_by(self.interval as usize) {
            let readings = rows[((step / self.interval) as u64 % KEPT_ROWS) as usize];
            let columns = self
                .pull
                .coordinates
                .iter()
                .zip(readings)
                .flat_map(|(each, reading)| self.columns(each, reading));
            let values = Vec::from_iter(columns.map(|(_, value)| value));
            let forces = Vec::from_iter(readings.iter().map(|reading| reading.force));
            for ((text, interval), numbers) in texts.iter_mut().zip(self.intervals()).zip([values, forces]) {
                if interval > 0 && step % interval == 0 {
                    *text += &xvg::row(self.clock.time_at(step), '\t', &numbers);
                }
            }
        }
        Ok(texts)
    }
}

fn header(title: &str, quantity: &str, legends: Vec<String>) -> String {
    xvg::header(title, quantity) + &if legends.len() > 1 { xvg::legends(legends) } else { String::new() }
}
