//! A stand-in for the NVIDIA driver.

use std::process::Command;

use crate::common::Scratch;

/// A folder that has the stand-in, and two bodies in `two.txt`.
pub fn with_fake_driver() -> Scratch {
    let scratch = Scratch::new();
    let source = scratch.write("fake_driver.c", include_str!("fake_driver.c"));
    let mut compile = Command::new("cc");
    assert!(
        compile
            .args(["-shared", "-fPIC", "-o"])
            .args([scratch.path("libcuda.so"), source])
            .status()
            .unwrap()
            .success()
    );
    scratch.write("two.txt", "1 0 0 0 0 0 0\n1 1 0 0 0 0 0\n");
    scratch
}

/// `fake_driver.c` lists the faults.
pub fn use_fake_driver(mut command: Command, scratch: &Scratch, fault: &str) -> Command {
    command.env("LD_LIBRARY_PATH", scratch.path("")).env("FAKE_FAULT", fault);
    command
}
