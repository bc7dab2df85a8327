//! The tpx versions at which the layout changed. Each is the first to have what it names.

use std::ops::{Range, RangeInclusive};

/// GROMACS 2019 to 2026.
pub const SUPPORTED: RangeInclusive<u32> = 116..=138;

/// GROMACS 4.6, 5.0, 5.1, 2016 and 2018. The versions between were never released.
pub const OLDER_RELEASES: [u32; 5] = [83, 100, 103, 110, 112];

// GROMACS 5.0
pub const FLAT_BOTTOMED_RESTRAINT: u32 = 90;
pub const LJ_PME: u32 = 93;
pub const VERLET_FIRST: u32 = 94;
pub const ION_SWAPPING: u32 = 96;
pub const LONG_SEED: u32 = 97;
pub const RESTRICTED_TERMS: u32 = 98;
pub const INTERACTIVE: u32 = 99;
pub const FEWER_OPTIONS: u32 = 100;
// GROMACS 5.1
pub const INTERMOLECULAR: u32 = 103;
// GROMACS 2016
pub const NO_ADRESS: u32 = 106;
pub const NO_TWIN_RANGE: u32 = 108;
// GROMACS 2018
pub const MODULE_OPTIONS: u32 = 111;
pub const AWH: u32 = 112;
// GROMACS 2019
pub const NO_IMPLICIT_SOLVENT: u32 = 113;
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
