//! A stand-in for the NVIDIA driver.

use std::process::Command;

use crate::common::Scratch;

/// A folder that has the stand-in, and two bodies in `two.txt`.
pub fn with_fake_driver() -> Scratch {
    let scratch = Scratch::new();
    compile_library(&scratch, "libcuda.so.1", include_str!("fake_driver.c"));
    scratch.write("two.txt", "1 0 0 0 0 0 0\n1 1 0 0 0 0 0\n");
    scratch
}

pub fn compile_library(scratch: &Scratch, name: &str, source: &str) {
    let files = [scratch.path(name), scratch.write("library.c", source)];
    assert!(Command::new("cc").args(["-shared", "-fPIC", "-o"]).args(files).status().unwrap().success());
}

/// `fake_driver.c` lists the faults.
pub fn use_fake_driver(mut command: Command, scratch: &Scratch, fault: &str) -> Command {
    command.env("LD_LIBRARY_PATH", scratch.path("")).env("FAKE_FAULT", fault).env_remove("MOTE_ACT_AS");
    command
}
