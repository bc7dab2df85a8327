//! The tpx versions at which the layout changed. Each is the first to have what it names.

use std::ops::{Range, RangeInclusive};

/// GROMACS 2019 to 2026.
pub const SUPPORTED: RangeInclusive<u32> = 116..=138;

// GROMACS 2020
pub const DENSITY_FITTING: u32 = 117;
pub const MODULE_STATE: u32 = 117;
pub const SITE_2FD: u32 = 118;
pub const PACKED_BODY: u32 = 119;
// GROMACS 2021
pub const EXCLUSION_GROUP: u32 = 120;
pub const SITE_1: u32 = 121;
pub const MULTIPLE_TIME_STEPS: u32 = 122;
// GROMACS 2022
pub const WITHOUT_ACCELERATION: Range<u32> = 123..126;
pub const PULL_EXPRESSION: u32 = 124;
pub const GAPSYS_SOFT_CORE: u32 = 125;
pub const SHORT_THOLE: u32 = 127;
// GROMACS 2023
pub const NO_ELEMENT_TABLE: u32 = 128;
pub const ENSEMBLE_TEMPERATURE: u32 = 129;
// GROMACS 2024
pub const AWH_GROWTH_FACTOR: u32 = 130;
pub const MASS_REPARTITIONING: u32 = 131;
pub const AWH_METRIC_SCALING: u32 = 132;
pub const PRESSURE_TOLERANCE: u32 = 133;
pub const RESTRICTED_B_STATE: u32 = 134;
// GROMACS 2025
pub const SEVERAL_RESTRAINT_CENTRES: u32 = 135;
pub const LAMBDA_COUNTS: u32 = 136;
pub const NEURAL_NETWORK: u32 = 137;
// GROMACS 2026
pub const AWH_HISTOGRAM_TOLERANCE: u32 = 138;
