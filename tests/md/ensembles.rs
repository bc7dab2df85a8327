//! Distributions that are known on paper. Bounds are four to five standard errors.

use approx::assert_relative_eq;
use kernels_gpu::elementary::{exponential, logarithm};
use kernels_gpu::molecules::dynamics::barostats::c_rescale::CRescale;
use kernels_gpu::molecules::dynamics::barostats::{self, Barostat, Reading};
use kernels_gpu::molecules::dynamics::thermostats::v_rescale::sum_of_squares;
use kernels_gpu::molecules::dynamics::{BAR, BOLTZMANN};
use kernels_gpu::random::{NamedStream, Purpose};
use mote::formats::tpr::{
    CommMode, CoulombType, Integrator, PressureCoupling, RunInput, TemperatureCoupling,
};

use super::{Series, couple_pressure, couple_temperature, input};

/// Twelve atoms that feel nothing, in two groups.
fn gas() -> RunInput {
    let mut input = input("gas");
    input.parameters.comm_mode = CommMode::None;
    input.parameters.thermostat.groups.iter_mut().for_each(|group| group.degrees_of_freedom = 18.0);
    input
}

#[test]
fn the_series_match_the_library() {
    for x in [1e-300, 3e-17, 0.3, 0.999, 1.0, 1.9999, 7e11_f64] {
        assert_relative_eq!(logarithm(x), x.ln(), epsilon = 1e-15, max_relative = 1e-15);
    }
    for x in [-59.0, -1.0, -1e-9, 0.0, 0.2, 30.0_f64] {
        assert_relative_eq!(exponential(x), x.exp(), epsilon = 0.0, max_relative = 1e-13);
    }
}

#[test]
fn sums_of_squares_have_the_moments_of_chi_squared() {
    const DRAWS: u64 = 100_000;
    for count in [0.4, 1.0, 5.5, 2e6] {
        let draws =
            (0..DRAWS).map(|step| sum_of_squares(count, NamedStream::new(1, Purpose::Thermostat, step, 0)));
        let moment = |power| draws.clone().map(|draw| (draw - count).powi(power)).sum::<f64>() / DRAWS as f64;
        assert!(moment(1).abs() < 4.0 * (2.0 * count / DRAWS as f64).sqrt(), "{count}");
        assert_relative_eq!(
            moment(2),
            2.0 * count,
            max_relative = 4.0 * ((2.0 + 12.0 / count) / DRAWS as f64).sqrt()
        );
    }
}

#[test]
fn rescaling_gives_each_group_the_canonical_mean_and_variance() {
    let series = Series::of(&gas(), 4000, 3);
    for (name, temperature) in [("T-First", 300.0), ("T-Second", 200.0)] {
        let [mean, variance] = series.moments(name);
        assert_relative_eq!(mean, temperature, max_relative = 0.03);
        assert_relative_eq!(variance, temperature * temperature * 2.0 / 18.0, max_relative = 0.13);
    }
    assert!(series.range("Conserved En.") < 1e-2);
}

#[test]
fn so_does_langevin_s_equation() {
    let mut input = gas();
    couple_temperature(&mut input, 300.0, 0.02);
    input.parameters.integrator = Integrator::Sd;
    let [mean, variance] = Series::of(&input, 3000, 8).moments("Temperature");
    assert_relative_eq!(mean, 300.0, max_relative = 0.025);
    // A temperature is the mean of two half steps, whose energies are correlated by the square of what friction leaves.
    let averaging = 0.5 * (1.0 + (-2.0 * 0.002 / 0.02_f64).exp());
    assert_relative_eq!(variance, averaging * 300.0 * 300.0 * 2.0 / 36.0, max_relative = 0.13);
}

#[test]
fn langevin_s_equation_holds_a_constrained_liquid_at_its_temperature() {
    let mut input = input("rods");
    couple_temperature(&mut input, 330.0, 0.02);
    input.parameters.integrator = Integrator::Sd;
    assert_relative_eq!(Series::of(&input, 50, 10).moments("Temperature")[0], 330.0, max_relative = 0.03);
}

#[test]
fn cell_rescaling_gives_an_ideal_gas_its_volumes() {
    let mut input = gas();
    let temperature = 300.0;
    let pressure = 0.07;
    couple_temperature(&mut input, temperature, 0.002);
    couple_pressure(&mut input, PressureCoupling::CRescale, pressure, 1.0 / pressure, 0.04);
    input.parameters.thermostat.nsttcouple = 1;
    input.parameters.barostat.nstpcouple = 1;
    // The volume is gamma-distributed, with a shape of one more than the atoms.
    let [mean, variance] = Series::of(&input, 1000, 25).moments("Volume");
    let scale = BOLTZMANN * temperature * BAR / pressure;
    assert_relative_eq!(mean, 13.0 * scale, max_relative = 0.045);
    assert_relative_eq!(variance, 13.0 * scale * scale, max_relative = 0.25);
}

#[test]
fn so_does_rescaling_only_the_area_or_only_the_height() {
    const STEPS: u64 = 1_000_000;
    for compressibility in [[1.0, 1.0, 0.0], [0.0, 0.0, 2.0]] {
        // In these units the pressure of twelve atoms is twelve over the volume.
        let coupling = barostats::PressureCoupling {
            reference_pressure: [1.0; 3],
            compressibility,
            reference_shear: [0.0; 3],
            shear_compressibility: [0.0; 3],
            time_constant: 1.0,
            interval: 0.03,
            temperature: (BAR * BOLTZMANN).recip(),
            geometry: barostats::geometry::SEMIISOTROPIC,
        };
        let mut lengths = [2.0; 3];
        let mut sums = [0.0; 2];
        for step in 0..STEPS {
            let volume = lengths.iter().product::<f64>();
            let noise = NamedStream::new(1, Purpose::Barostat, step, 0);
            let stretches = CRescale.scaling(Reading {
                coupling,
                pressure: [12.0 / volume; 3],
                shear_pressure: [0.0; 3],
                vectors: Default::default(),
                lengths,
                noise,
            });
            lengths = [0, 1, 2].map(|axis| lengths[axis] * stretches[axis]);
            sums = [sums[0] + volume, sums[1] + (volume - 13.0).powi(2)];
        }
        assert_relative_eq!(sums[0] / STEPS as f64, 13.0, max_relative = 0.012);
        assert_relative_eq!(sums[1] / STEPS as f64, 13.0, max_relative = 0.06);
    }
}

fn assert_nose_hoover_is_canonical(integrator: Integrator, links: i32) {
    let mut input = input("rods");
    couple_temperature(&mut input, 300.0, 0.2);
    input.parameters.integrator = integrator;
    input.parameters.rare.nh_chain_length = links;
    input.parameters.thermostat.tcoupl = TemperatureCoupling::NoseHoover;
    input.parameters.thermostat.nsttcouple = 1;
    input.parameters.nonbonded.coulombtype = CoulombType::ReactionField;
    let freedom: f64 = input.parameters.thermostat.groups.iter().map(|group| group.degrees_of_freedom).sum();
    let mut series = Series::of(&input, 1200, 10);
    series.rows.drain(..200);
    let [mean, variance] = series.moments("Temperature");
    assert_relative_eq!(mean, 300.0, max_relative = 0.005);
    assert_relative_eq!(variance, 300.0 * 300.0 * 2.0 / freedom, max_relative = 0.4);
    // So short a cutoff heats the system, in GROMACS too. The thermostat's far larger swings must not show.
    let swing = |name| series.column(name).windows(3).map(|rows| (rows[2] - rows[0]).abs()).sum::<f64>();
    assert!(swing("Conserved En.") < 0.05 * swing("Total Energy"));
}

#[test]
#[ignore = "takes 12,000 steps"]
fn nose_hoover_conserves_its_energy_and_gives_the_canonical_variance() {
    assert_nose_hoover_is_canonical(Integrator::Md, 1);
}

#[test]
#[ignore = "takes 12,000 steps"]
fn so_does_a_chain_under_velocity_verlet() {
    assert_nose_hoover_is_canonical(Integrator::MdVv, 3);
}
