//! Which scheme a run takes, and its first evaluation of the forces.

use std::panic::resume_unwind;
use std::thread;

use bytemuck::Zeroable;

use super::ahmad_cohen;
use super::first_forces::{FirstForces, StarCount};
use super::regularised::Regularised;
use super::{Blocks, Environment, Integrator, Scheme, Settings, State};
use crate::error::require;
use crate::parallel::Ranks;
use crate::stars::gravity::{self, Order, Precision, check_bodies, fields_once, plain_bodies_of};
use crate::stars::groups::{FewBody, Groups, Scales, Stars};
use crate::{Device, Error, Particles, Result};

/// A run that can still be refused for what its energy shows.
pub struct InitialForces {
    /// At each star, without the external field, in the precision of the run's later diagnostics.
    pub potentials: Vec<f64>,
    beginning: Beginning,
}

enum Beginning {
    FewBody(Box<FewBody>),
    Blocks {
        forces: Box<FirstForces>,
        stars: StarCount,
        groups: Option<Box<Groups>>,
    },
    /// The neighbour scheme finds the first forces by itself.
    Lists {
        settings: Settings,
        state: Box<State>,
        groups: Option<Box<Groups>>,
    },
}

impl InitialForces {
    pub fn new(
        device: &Device,
        ranks: &Ranks,
        settings: Settings,
        particles: &Particles,
        environment: &Environment,
    ) -> Result<Self> {
        settings.check()?;
        environment.check(&settings, particles)?;
        let g = settings.gravity.g;
        let field = &environment.field;
        let lightest =
            g * particles.mass.iter().copied().filter(|&mass| mass > 0.0).fold(f64::INFINITY, f64::min);
        if ahmad_cohen::is_chosen(device, &settings, particles)? {
            return Self::for_lists(device, ranks, settings, particles, environment, lightest);
        }
        if !settings.regularises() {
            let forces = Box::new(FirstForces::new(device, ranks, settings, particles, field)?);
            let stars = StarCount { most_bodies: 0, lightest, scales: Scales::zeroed() };
            let potentials = forces.potentials.clone();
            return Ok(Self { potentials, beginning: Beginning::Blocks { forces, stars, groups: None } });
        }

        let each_star = plain_bodies_of(particles)?;
        check_bodies(&each_star)?;
        // A binary's energy can be thousands of times the cluster's, so this is in double on any card.
        let of_stars = || {
            let gravity =
                gravity::Settings { order: Order::Two, precision: Precision::Double, ..settings.gravity };
            fields_once(device, ranks, gravity, &each_star).map(|fields| fields.potential)
        };
        let stars = Stars::new(g, &particles.mass, &environment.radii);
        if FewBody::suits(particles) {
            let potentials = of_stars()?;
            let few = FewBody::new(stars, field.clone(), particles, settings.eta, settings.slows_down());
            return Ok(Self { potentials, beginning: Beginning::FewBody(Box::new(few)) });
        }

        let scales = Scales::of(particles, g, settings.eta);
        let (groups, bodies) = Groups::new(stars, scales, field.clone(), settings.slows_down(), particles);
        // The evaluation of the stars names them as the user does.
        let forces = FirstForces::new(device, ranks, settings.without_g(), &bodies, field)
            .or_else(|error| of_stars().and(Err(error)))?;
        let potentials = if bodies.len() == particles.len() {
            let mut by_row = vec![0.0; particles.len()];
            forces
                .potentials
                .iter()
                .enumerate()
                .for_each(|(body, &potential)| by_row[groups.row(body)] = potential);
            by_row
        } else {
            of_stars()?
        };
        let stars = StarCount { most_bodies: particles.len().max(1), lightest, scales };
        let beginning = Beginning::Blocks { forces: Box::new(forces), stars, groups: Some(Box::new(groups)) };
        Ok(Self { potentials, beginning })
    }

    /// The host finds the groups while the device sums the potentials.
    fn for_lists(
        device: &Device,
        ranks: &Ranks,
        settings: Settings,
        particles: &Particles,
        Environment { field, radii }: &Environment,
        lightest: f64,
    ) -> Result<Self> {
        let each_star = plain_bodies_of(particles)?;
        check_bodies(&each_star)?;
        let begin = || -> Result<Beginning> {
            if !settings.regularises() {
                let stars = StarCount { most_bodies: 0, lightest, scales: Scales::zeroed() };
                let state = Box::new(ahmad_cohen::first_state(&settings, particles, field, stars)?);
                return Ok(Beginning::Lists { settings, state, groups: None });
            }
            let g = settings.gravity.g;
            let scales = Scales::of(particles, g, settings.eta);
            let stars = Stars::new(g, &particles.mass, radii);
            let (groups, bodies) =
                Groups::new(stars, scales, field.clone(), settings.slows_down(), particles);
            let settings = settings.without_g();
            let stars = StarCount { most_bodies: particles.len(), lightest, scales };
            let state = Box::new(ahmad_cohen::first_state(&settings, &bodies, field, stars)?);
            Ok(Beginning::Lists { settings, state, groups: Some(Box::new(groups)) })
        };
        let precision = ahmad_cohen::potentials_precision(device, &settings, particles.len());
        let gravity = gravity::Settings { order: Order::Two, precision, ..settings.gravity };
        thread::scope(|scope| {
            let beginning = scope.spawn(begin);
            let fields = fields_once(device, ranks, gravity, &each_star);
            let beginning = beginning.join().unwrap_or_else(|panic| resume_unwind(panic));
            Ok(Self { potentials: fields?.potential, beginning: beginning? })
        })
    }

    pub fn integrator(self, device: &Device, ranks: &Ranks) -> Result<Integrator> {
        let ((mut blocks, safe_steps), groups) = match self.beginning {
            Beginning::FewBody(few) => return Ok(Integrator { scheme: Scheme::FewBody(few) }),
            Beginning::Blocks { forces, stars, groups } => (forces.blocks(device, ranks, stars)?, groups),
            Beginning::Lists { settings, state, groups } => {
                ((Blocks::resume(device, ranks, settings, &state)?, Vec::new()), groups)
            }
        };
        let scheme = match groups {
            Some(groups) => Scheme::Regularised(Box::new(Regularised::begin(blocks, *groups, &safe_steps)?)),
            None => blocks.survey(&safe_steps).map(|()| Scheme::Plain(Box::new(blocks)))?,
        };
        Ok(Integrator { scheme })
    }
}

impl Environment {
    fn check(&self, settings: &Settings, particles: &Particles) -> Result<()> {
        require!(self.field.is_valid(), "the external field has a parameter that is out of range");
        // The force there is taken for zero, and that of a bulge is infinite beside it.
        let leaves_cusp =
            |&row: &usize| particles.position[row] == [0.0; 3] && particles.velocity[row] != [0.0; 3];
        if self.field.cusp().exists()
            && let Some(row) = (0..particles.len()).find(leaves_cusp)
        {
            return Err(Error::Invalid(format!(
                "body {row} (counted from 0) moves off from the very centre of the galaxy, where its force has no direction: start it a little way out"
            )));
        }
        if self.radii.is_empty() {
            return Ok(());
        }
        require!(
            settings.regularises(),
            "stars with radii need regularisation, which is for orders 4 to 8 without softening"
        );
        require!(
            self.radii.len() == particles.len(),
            "there are {} radii for {} stars",
            self.radii.len(),
            particles.len()
        );
        for (row, radius) in self.radii.iter().enumerate() {
            require!(
                (0.0..=1e60).contains(radius),
                "the radius of body {row} (counted from 0) is {radius}, and must be from 0 to 1e60"
            );
        }
        Ok(())
    }
}
