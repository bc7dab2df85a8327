//! How to integrate, and in what surroundings.

use std::fmt;

use crate::Result;
use crate::error::require;
use crate::stars::external::ExternalField;
use crate::stars::gravity::{self, Order};

/// How to integrate. Start from [`Settings::new`] or the default, and set fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The forces, and with them the order of the scheme. The `cpu` device always computes in double.
    pub gravity: gravity::Settings,
    /// Multiplies the square root in Aarseth's criterion. From 1e-5 to 1, and 0.14 by default.
    pub eta: f64,
    /// For order 2 only: a step that never changes, which makes leapfrog symplectic.
    pub fixed_step: Option<f64>,
    /// How binaries and close encounters are followed. It applies without softening, at orders 4 to 8.
    pub regularisation: Regularisation,
    /// Whether distant bodies are summed less often than neighbours.
    pub neighbour_scheme: NeighbourScheme,
    /// In that scheme, the most relative error of the distant bodies' pull. From 1e-5 to 1e-2, and 1e-4 by default.
    pub tree_error: f64,
}

/// Ahmad and Cohen's scheme sums a body's neighbours at each of its steps, and all others on longer steps through a
/// tree. It is for order 4, on a GPU or the emulator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NeighbourScheme {
    /// Every step sums all bodies.
    #[default]
    Off,
    /// On a GPU, where it is faster, unless a small `eta` asks for more accuracy than it has.
    Auto,
    /// Whatever the number of bodies.
    On,
}

impl NeighbourScheme {
    /// Every choice.
    pub const ALL: [Self; 3] = [Self::Auto, Self::On, Self::Off];
}

impl fmt::Display for NeighbourScheme {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Off => "off",
            Self::Auto => "auto",
            Self::On => "on",
        })
    }
}

/// Whether stars that are close together form regularised groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Regularisation {
    /// Every star takes its own block steps.
    #[default]
    Off,
    /// Groups follow each orbit of a perturbed binary.
    WithoutSlowDown,
    /// A weakly perturbed binary makes fewer orbits, which keeps its elements and gives up its phase.
    WithSlowDown,
}

/// What acts on the stars besides their own gravity.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    pub field: ExternalField,
    /// By row, or empty if stars are points. Stars that touch merge, which needs regularisation.
    pub radii: Vec<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(gravity::Settings::default())
    }
}

impl Settings {
    /// With steps by Aarseth's criterion.
    pub fn new(gravity: gravity::Settings) -> Self {
        Self {
            gravity,
            eta: 0.14,
            fixed_step: None,
            regularisation: Regularisation::Off,
            neighbour_scheme: NeighbourScheme::Off,
            tree_error: 1e-4,
        }
    }

    /// Whether groups form.
    pub fn regularises(&self) -> bool {
        let is_possible = self.gravity.softening == 0.0 && self.gravity.order > Order::Two;
        is_possible && self.regularisation != Regularisation::Off
    }

    pub(super) fn slows_down(&self) -> bool {
        self.regularisation == Regularisation::WithSlowDown
    }

    /// For block steps whose masses include G.
    pub(super) fn without_g(&self) -> Self {
        Self { gravity: gravity::Settings { g: 1.0, ..self.gravity }, ..*self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.gravity.check()?;
        require!((1e-5..=1.0).contains(&self.eta), "eta is {}, and must be from 1e-5 to 1", self.eta);
        let tree_error = self.tree_error;
        require!(
            (1e-5..=1e-2).contains(&tree_error),
            "the tree's error is {tree_error:e}, and must be from 1e-5 to 1e-2"
        );
        require!(
            self.neighbour_scheme != NeighbourScheme::On || self.gravity.order == Order::Four,
            "the neighbour scheme is for order 4, not {}",
            self.gravity.order
        );
        if let Some(step) = self.fixed_step {
            require!(
                self.gravity.order == Order::Two,
                "a fixed step is for order 2, not {}",
                self.gravity.order
            );
            require!((1e-60..=1e60).contains(&step), "the step is {step}, and must be from 1e-60 to 1e60");
        }
        Ok(())
    }
}
