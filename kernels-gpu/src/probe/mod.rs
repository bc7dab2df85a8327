//! The memory probe.
