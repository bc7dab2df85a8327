//! Devices, the program and scratch files, for all tests.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs};

use mote::device::DeviceKind;
use mote::{Device, DeviceChoice, Particles};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

fn choices() -> Vec<DeviceChoice> {
    match env::var("MOTE_DEVICE") {
        Ok(name) => vec![name.parse().unwrap()],
        Err(_) => vec![DeviceChoice::Cpu, DeviceChoice::Emulator],
    }
}

/// A device of its own, for a test that counts its memory. Fails if it cannot be opened.
pub fn fresh_devices() -> Vec<Device> {
    choices().into_iter().map(|choice| Device::open(choice).unwrap()).collect()
}

/// The devices under test, shared so that each kernel is compiled once.
pub fn devices() -> &'static [Device] {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(fresh_devices);
    &DEVICES
}

/// A device under test that is not of the `unfit` kind. If there is none, a test still runs, on the `other` device.
pub fn device_unless(unfit: DeviceKind, other: DeviceChoice) -> Device {
    let fit = devices().iter().find(|device| device.info().kind != unfit);
    fit.cloned().unwrap_or_else(|| Device::open(other).unwrap())
}

/// A card or the emulator: a device that runs every kernel, and replays recordings.
pub fn kernel_device() -> Device {
    device_unless(DeviceKind::Cpu, DeviceChoice::Emulator)
}

/// A file or folder of the checkout, which a bundle finds elsewhere than it was built.
pub fn in_checkout(path: &str) -> PathBuf {
    let built_in = || Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    env::var_os("MOTE_CHECKOUT").map_or_else(built_in, PathBuf::from).join(path)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() }
}

/// The message of a call that must fail.
#[track_caller]
pub fn message<T>(result: mote::Result<T>) -> String {
    result.err().expect("an error").to_string()
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}

/// A folder to run the program in, with a tuning cache of its own.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// The program with some words as its arguments, on the first device under test.
    pub fn mote(&self, arguments: &str) -> Command {
        let mut command =
            Command::new(env::var_os("MOTE_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_mote").into()));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("MOTE_DEVICE", choices()[0].to_string()).env("MOTE_CACHE_DIR", self.path("cache"));
        command.env_remove("GMX_MAXBACKUP");
        command
    }

    /// What a command that must succeed prints with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        json_of(&mut self.mote(arguments))
    }
}

#[track_caller]
pub fn json_of(command: &mut Command) -> Value {
    let Output { status, stdout, stderr } = command.arg("--json").output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    serde_json::from_slice(&stdout).unwrap()
}

/// What a command says on standard error. It must end with `status`.
#[track_caller]
pub fn stderr_of(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{command:?}: {stderr}");
    stderr
}

/// The shape and the values of one array in an npz file.
pub fn npz_array<T: npyz::Deserialize>(path: &Path, name: &str) -> (Vec<u64>, Vec<T>) {
    let mut archive = zip::ZipArchive::new(fs::File::open(path).unwrap()).unwrap();
    shape_and_values(archive.by_name(&format!("{name}.npy")).unwrap())
}

/// The shape and the values of an npy file.
pub fn npy_array<T: npyz::Deserialize>(path: &Path) -> (Vec<u64>, Vec<T>) {
    shape_and_values(fs::File::open(path).unwrap())
}

fn shape_and_values<T: npyz::Deserialize>(npy: impl std::io::Read) -> (Vec<u64>, Vec<T>) {
    let array = npyz::NpyFile::new(npy).unwrap();
    (array.shape().to_vec(), array.into_vec().unwrap())
}

/// A file or folder of the outside data, which must be there.
pub fn reference(name: &str) -> PathBuf {
    let folder = env::var_os("MOTE_REFERENCE_DIR").expect("MOTE_REFERENCE_DIR names the reference data");
    Path::new(&folder).join(name).canonicalize().unwrap()
}

/// Reads bytes as a file of particles.
pub fn read(contents: impl AsRef<[u8]>) -> mote::Result<Particles> {
    mote::formats::read_particles(Scratch::new().write("bodies", contents))
}

/// Particles from rows of `m x y z vx vy vz`.
pub fn particles(rows: &[[f64; 7]]) -> Particles {
    let mut particles = Particles::default();
    for &[mass, x, y, z, vx, vy, vz] in rows {
        particles.push(mass, [x, y, z], [vx, vy, vz]);
    }
    particles
}
