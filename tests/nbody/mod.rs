//! `mote nbody`.
