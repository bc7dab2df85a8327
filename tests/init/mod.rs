//! Starting states.
