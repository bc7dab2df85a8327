//! What is simulated, whichever file it came from.

pub mod site_definitions;
