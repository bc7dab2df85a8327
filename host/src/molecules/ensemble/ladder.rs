//! What the replicas of an exchange differ in, and what they must have in common.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::error::require;
use crate::formats::tpr::{Feature, PressureCoupling, PressureCouplingType, RunInput, TemperatureCoupling};
use crate::molecules::run::potential_checksum;
use crate::parallel::{Ranks, Reduction};

/// What all replicas must agree on, in the order of [`Rung::common`].
const COMMON: [&str; 8] = [
    "number of atoms",
    "integrator",
    "last step",
    "time step",
    "tcoupl and nsttcouple",
    "number of temperature groups",
    "pcoupl and nstpcouple",
    "lambda states",
];

/// One replica. It is all numbers, so that ranks can add up what each knows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rung {
    pub temperature: f64,
    /// Zero without a barostat.
    pub pressure: f64,
    /// Negative outside a free-energy run.
    pub state: f64,
    pub seed: f64,
    potential: f64,
    common: [f64; COMMON.len()],
}

impl Rung {
    fn of(input: &RunInput) -> Result<Self> {
        let parameters = &input.parameters;
        let thermostat = &parameters.thermostat;
        let barostat = &parameters.barostat;
        let free_energy = parameters.rare.free_energy.as_ref();
        let temperature = thermostat.groups.first().map_or(0.0, |group| group.ref_t);
        require!(!parameters.integrator.is_minimiser(), "minimisations cannot be exchanged");
        require!(!parameters.features.contains(&Feature::Annealing), "annealed runs cannot be exchanged");
        require!(
            free_energy.is_none_or(|options| options.delta_lambda == 0.0),
            "runs with delta-lambda cannot be exchanged"
        );
        require!(
            temperature > 0.0 && thermostat.groups.iter().all(|group| group.ref_t == temperature),
            "an exchange needs one ref-t above zero for all groups of a replica"
        );
        let is_compressed = |axis: &usize| match barostat.pcoupltype {
            _ if barostat.pcoupl == PressureCoupling::No => false,
            PressureCouplingType::SurfaceTension => *axis == 2,
            _ => barostat.compressibility[*axis][*axis] != 0.0,
        };
        let pressures = Vec::from_iter((0..3).filter(is_compressed).map(|axis| barostat.ref_p[axis][axis]));
        let checksum = |text: String| f64::from(crc32fast::hash(text.as_bytes()));
        Ok(Self {
            temperature,
            pressure: pressures.iter().sum::<f64>() / pressures.len().max(1) as f64,
            state: free_energy
                .and_then(|options| options.init_lambda_state)
                .map_or(-1.0, |state| state as f64),
            seed: f64::from(parameters.ld_seed as u32),
            potential: potential_checksum(input).into(),
            common: [
                input.positions.len() as f64,
                f64::from(parameters.integrator as u32),
                parameters.init_step.saturating_add(parameters.nsteps) as f64,
                parameters.dt,
                checksum(format!("{} {}", thermostat.tcoupl, thermostat.nsttcouple)),
                thermostat.groups.len() as f64,
                checksum(format!("{} {}", barostat.pcoupl, barostat.nstpcouple)),
                // Without a state, a replica's energy at another's lambda is not known.
                checksum(format!("{:?}", free_energy.map(|options| (&options.states, options.init_lambda)))),
            ],
        })
    }
}

/// All replicas, in their order.
pub struct Ladder {
    pub rungs: Vec<Rung>,
    pub has_temperatures: bool,
    pub has_states: bool,
    pub has_pressures: bool,
}

impl Ladder {
    /// Of `count` replicas, from this rank's `own` inputs with their numbers.
    pub fn new(count: usize, own: &[(usize, &RunInput)], ranks: &Ranks) -> Result<Self> {
        require!(count > 1, "an exchange needs two replicas or more: give -multidir");
        let mut rungs = vec![Rung::zeroed(); count];
        for &(number, input) in own {
            rungs[number] = Rung::of(input)?;
        }
        ranks.reduce(bytemuck::cast_slice_mut(&mut rungs), Reduction::Sum, ())?;
        let first_with_another =
            |part: &dyn Fn(&Rung) -> f64| rungs.iter().position(|rung| part(rung) != part(&rungs[0]));
        for (place, name) in COMMON.into_iter().enumerate() {
            let other = first_with_another(&|rung| rung.common[place]);
            require!(
                other.is_none(),
                "replicas 0 and {} differ in their {name}, so they cannot be exchanged",
                other.unwrap_or(0)
            );
        }
        let has_temperatures = first_with_another(&|rung| rung.temperature).is_some();
        let has_states = first_with_another(&|rung| rung.state).is_some();
        require!(
            has_temperatures || has_states,
            "all replicas have one temperature and one lambda state, so there is nothing to exchange"
        );
        if let Some(other) = first_with_another(&|rung| rung.potential).filter(|_| ranks.leads()) {
            log::warn!(
                "replicas 0 and {other} differ in their topology, restraints, pulling or cutoffs. As in GROMACS, exchanges take \
                 no account of that, and so do not keep each replica's distribution"
            );
        }
        let is_weakly_coupled =
            own.iter().any(|(_, input)| input.parameters.thermostat.tcoupl == TemperatureCoupling::Berendsen);
        require!(
            !(has_temperatures && is_weakly_coupled),
            "Berendsen's thermostat has no canonical distribution for temperatures to be exchanged by: use V-rescale"
        );
        let has_pressures = rungs
            .iter()
            .any(|rung| rung.pressure * rungs[0].temperature != rungs[0].pressure * rung.temperature);
        Ok(Self { rungs, has_temperatures, has_states, has_pressures })
    }
}
