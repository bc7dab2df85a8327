//! The clock, and loads that choose their cache.
