//! The memory probe. No test depends on a real timing: those come from simulations, a record and the emulator.

mod banks;
mod chains;
mod cli;
mod curves;
mod devices;
mod inference;
mod sets;
mod simulation;
mod tlbs;
