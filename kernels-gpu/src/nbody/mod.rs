//! Block time steps.
