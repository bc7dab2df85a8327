//! One suite for every device. It runs on `MOTE_DEVICE`, or else on both the CPU and the emulator.

mod cards;
mod cli;
mod common;
mod conf3;
mod destinations;
mod device;
#[cfg(target_os = "linux")]
mod driver;
mod emulator;
mod errors;
#[cfg(target_os = "linux")]
mod fake_driver;
mod formats;
mod galaxy;
mod grape;
mod gravity;
mod init;
mod integrator;
mod listed;
mod long_run;
#[cfg(unix)]
mod manual;
mod md;
mod md_files;
mod md_run;
mod mdrun;
mod mesh;
mod nbody;
mod nonbonded;
mod probe;
mod random;
mod ranks;
mod reference;
mod replay;
mod run_folder;
mod snapshots;
mod tables;
mod tpr;
mod tune;
