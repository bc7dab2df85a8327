//! The buffer that a pair list needs, by the estimate of Pall and Hess, Comput. Phys. Commun. 184, 2641 (2013).
//!
//! Atoms fly freely, so the distance of a pair changes by a Gaussian. A pair that starts beyond the list's radius
//! and ends inside the cutoff has an energy that no force accounted for. The sizes of all those are summed.

mod census;
mod motion;

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

use kernels_gpu::molecules::dynamics::{BAR, BOLTZMANN};
use kernels_gpu::molecules::nonbonded::layout::CLUSTER;

use super::description::ListOptions;
use crate::molecules::system::{MolecularSystem, volume_of};
use census::{Coupling, census, local_density};
use motion::Motion;

/// Buffers are whole multiples of this, in nm.
const RESOLUTION: f64 = 0.001;
/// Beyond this many standard deviations nothing arrives.
const REACH: f64 = 9.0;
/// Variances are rounded up, by at most this part, to one of `BINS` values.
const BIN_WIDTH: f64 = 0.02;
const BINS: usize = 400;
/// The error in the pressure is averaged over this many ages of a list.
const AGES: u32 = 4;

/// The standard deviations that a pair of the quickest atoms is taken to come closer by.
const APPROACH: f64 = 3.0;

/// The errors that come from keeping a pair list, for one system.
pub struct DriftModel {
    motions: Vec<Motion>,
    couplings: Vec<([usize; 2], Coupling)>,
    atoms: f64,
    volume: f64,
    /// The density around the average atom, times the volume.
    density_times_volume: f64,
    thermal_energy: f64,
    dt: f64,
    cutoff: f64,
    lennard_jones_cutoff: f64,
    options: ListOptions,
}

/// All pairs of atoms, grouped by the standard deviation of the change in their distance.
type Spectrum = Vec<(f64, Coupling)>;

/// The sizes of what a list lacks, summed over its pairs.
#[derive(Default)]
struct Missed {
    coulomb: f64,
    lennard_jones: f64,
    /// The Lennard-Jones force. Electrostatic forces of opposite sign cancel in the pressure.
    force: f64,
}

impl DriftModel {
    /// For a run at `temperature`, in K.
    pub fn new(system: &MolecularSystem, options: &ListOptions, temperature: f64) -> Self {
        let cutoff = system.pairs.cutoff;
        let (motions, couplings) = census(system);
        let volume = volume_of(&system.box_vectors);
        Self {
            motions,
            couplings,
            atoms: system.positions.len() as f64,
            volume,
            density_times_volume: local_density(system, cutoff) * volume,
            thermal_energy: BOLTZMANN * temperature,
            dt: system.clock.time_step,
            cutoff,
            lennard_jones_cutoff: system.pairs.short_cutoff(),
            options: *options,
        }
    }

    /// Brings the system to another temperature, and squeezes or stretches it to another volume.
    pub(crate) fn set_conditions(&mut self, temperature: f64, volume: f64) {
        self.thermal_energy = BOLTZMANN * temperature;
        self.volume = volume;
    }

    /// The least buffer, in nm, with which a list that serves `steps` force evaluations meets the file's
    /// tolerances. A file without one has set `rlist` by hand, and gets that buffer whatever `steps` is.
    pub fn buffer(&self, steps: u32) -> f64 {
        self.least_buffer(steps, 1.0)
    }

    /// The buffer of a list that is pruned, or of one that is pruned from another. Both lists miss pairs, and the
    /// Lennard-Jones errors of the two add up, since all have one sign.
    pub fn dual_buffer(&self, steps: u32) -> f64 {
        self.least_buffer(steps, 2.0)
    }

    /// How much closer a pair may come, in nm, over `steps` force evaluations.
    pub fn approach(&self, steps: u32) -> f64 {
        let spectrum = self.spectrum(steps.saturating_sub(1).into());
        spectrum.first().map_or(0.0, |&(widest, _)| APPROACH * widest)
    }

    fn least_buffer(&self, steps: u32, lists: f64) -> f64 {
        let ListOptions { energy_tolerance, pressure_tolerance, stated_buffer, .. } = self.options;
        let Some(energy_tolerance) = energy_tolerance else { return stated_buffer };
        let moves = f64::from(steps.saturating_sub(1));
        // A force works for half a step past its evaluation. So the work that n evaluations miss grows as the sum of
        // their ages, n (n - 1) / 2, and not as half of the last age squared.
        let at_the_end = self.spectrum((moves * f64::from(steps)).sqrt());
        let Some(&(widest, _)) = at_the_end.first() else { return 0.0 };
        let ages = 1..=if pressure_tolerance.is_some() { AGES } else { 0 };
        let by_age: Vec<_> =
            ages.map(|age| self.spectrum(moves * f64::from(age) / f64::from(AGES))).collect();
        let meets = |buffer: f64| {
            let missed = self.missed(&at_the_end, buffer);
            let energy = missed.coulomb + lists * missed.lennard_jones;
            if energy > energy_tolerance * self.atoms * f64::from(steps) * self.dt {
                return false;
            }
            // The sum over the steps is the integral over the ages, by trapezia, and half of the last.
            let forces: Vec<f64> =
                by_age.iter().map(|spectrum| self.missed(spectrum, buffer).force).collect();
            let half_of_last = 0.5 * forces.last().unwrap_or(&0.0);
            let force = (forces.iter().sum::<f64>() - half_of_last) * moves / f64::from(AGES) + half_of_last;
            let pressure = BAR * force / f64::from(steps) * self.lennard_jones_cutoff / (3.0 * self.volume);
            pressure_tolerance.is_none_or(|tolerance| pressure <= tolerance)
        };
        let mut low = 0;
        let mut high = (REACH * widest / RESOLUTION).ceil() as u32;
        while low < high {
            let middle = low.midpoint(high);
            (low, high) =
                if meets(f64::from(middle) * RESOLUTION) { (low, middle) } else { (middle + 1, high) };
        }
        f64::from(high) * RESOLUTION
    }

    /// The variance of the displacement of a free atom of unit mass along a line.
    fn spread(&self, moves: f64) -> f64 {
        let time = moves * self.dt;
        let damped = self.options.friction_time.filter(|memory| time > 1e-6 * memory);
        let squared_time =
            damped.map_or(time * time, |memory| 2.0 * memory * (time + memory * (-time / memory).exp_m1()));
        self.thermal_energy * squared_time
    }

    /// The widest comes first. It is empty if nothing moves.
    fn spectrum(&self, moves: f64) -> Spectrum {
        let gaussians: Vec<_> =
            self.motions.iter().map(|motion| motion.gaussians(self.spread(moves))).collect();
        let greatest = 2.0 * gaussians.iter().flatten().fold(0.0, |most, gaussian| gaussian.0.max(most));
        if greatest <= 0.0 {
            return Vec::new();
        }
        let mut bins: Vec<Option<Coupling>> = vec![None; BINS];
        for ([first, second], coupling) in &self.couplings {
            for (a, b) in
                gaussians[*first].iter().flat_map(|a| gaussians[*second].iter().map(move |b| (a, b)))
            {
                let index = ((greatest / (a.0 + b.0)).ln() / BIN_WIDTH) as usize;
                let bin = bins[index.min(BINS - 1)].get_or_insert_default();
                for order in 0..3 {
                    bin.lennard_jones[order] += a.1 * b.1 * coupling.lennard_jones[order];
                    bin.coulomb[order] += a.1 * b.1 * coupling.coulomb[order];
                }
            }
        }
        let deviation = |index: usize| (greatest * (-BIN_WIDTH * index as f64).exp()).sqrt();
        bins.into_iter().enumerate().filter_map(|(index, bin)| Some((deviation(index), bin?))).collect()
    }

    fn missed(&self, spectrum: &Spectrum, buffer: f64) -> Missed {
        let radius = self.cutoff + buffer;
        let mut missed = Missed::default();
        for (deviation, coupling) in spectrum.iter().take_while(|(deviation, _)| buffer < REACH * deviation) {
            let shell = 4.0 * PI * (radius + deviation).powi(2) * self.density_times_volume
                / (self.volume * self.atoms);
            let weight = shell * self.unlisted(buffer, *deviation);
            let charged = arrivals(radius - self.cutoff, *deviation);
            let same = self.lennard_jones_cutoff == self.cutoff;
            let dispersive =
                if same { charged } else { arrivals(radius - self.lennard_jones_cutoff, *deviation) };
            for order in 0..3 {
                missed.coulomb += weight * coupling.coulomb[order] * charged[order + 1];
                missed.lennard_jones += weight * coupling.lennard_jones[order] * dispersive[order + 1];
                missed.force += weight * coupling.lennard_jones[order] * dispersive[order];
            }
        }
        missed
    }

    /// Of the pairs from beyond a list's radius that arrive, the part that is not in it for another member of
    /// the cluster.
    fn unlisted(&self, buffer: f64, deviation: f64) -> f64 {
        let members = f64::from(CLUSTER);
        let side = (members * self.volume / self.density_times_volume).cbrt();
        // The members share one surface, which is no larger than that of a sphere around the cluster's middle.
        let on_surface = (1.0 + 0.5 * side / (self.cutoff + buffer)).powi(2) / members;
        // A pair that starts further out is also missed if the nearest member is only so much nearer.
        let start_beyond = deviation * deviation / (buffer + deviation);
        (on_surface + start_beyond / side).min(1.0)
    }
}

/// For n from 0 to 3: the mean of `depth^n / n!` inside a cutoff, integrated over all starts beyond a `gap`.
fn arrivals(gap: f64, deviation: f64) -> [f64; 4] {
    let z = gap / deviation;
    if z > REACH {
        return [0.0; 4];
    }
    // Repeated integrals of the Gaussian's tail.
    let mut before = (-0.5 * z * z).exp() / TAU.sqrt();
    let mut last = 0.5 * libm::erfc(z * FRAC_1_SQRT_2);
    [1, 2, 3, 4].map(|n| {
        (before, last) = (last, (before - z * last) / f64::from(n));
        last.max(0.0) * deviation.powi(n)
    })
}
