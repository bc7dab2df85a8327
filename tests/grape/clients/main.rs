//! C programs against the headers and the built libraries, on `MOTE_DEVICE` or else on the CPU and the emulator.
//!
//! The libraries are those beside this program, or in `MOTE_LIBRARY_DIR`.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

const FILES: [(&str, &str); 5] = [
    ("sapporo.h", include_str!("../../../bindings/include/sapporo.h")),
    ("yebisu.h", include_str!("../../../bindings/include/yebisu.h")),
    ("cluster.h", include_str!("cluster.h")),
    ("sapporo.c", include_str!("sapporo.c")),
    ("yebisu.c", include_str!("yebisu.c")),
];

fn devices() -> Vec<String> {
    env::var("MOTE_DEVICE").map_or(vec!["cpu".into(), "emulator".into()], |name| vec![name])
}

/// A program in a folder of its own.
struct Client(TempDir);

impl Client {
    /// Compiles `name.c`, and links it to `libname.extension`.
    fn new(name: &str, extension: &str) -> Self {
        let folder = TempDir::new().unwrap();
        FILES.iter().for_each(|(file, text)| fs::write(folder.path().join(file), text).unwrap());
        let beside = || env::current_exe().unwrap().with_file_name("");
        let libraries = env::var_os("MOTE_LIBRARY_DIR").map_or_else(beside, PathBuf::from);
        let mut cc = Command::new("cc");
        cc.current_dir(&folder).args([
            "-std=c99",
            "-pedantic",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-s",
            "-o",
            "client",
        ]);
        cc.arg(format!("{name}.c"))
            .arg(libraries.canonicalize().unwrap().join(format!("lib{name}.{extension}")));
        assert!(cc.args(["-lm", "-ldl", "-lpthread"]).status().unwrap().success(), "{cc:?}");
        Self(folder)
    }

    /// Standard output and standard error of a run that must end with `status`.
    #[track_caller]
    fn run(&self, task: &str, device: &str, status: i32) -> [String; 2] {
        let mut client = Command::new(self.0.path().join("client"));
        let output = client.arg(task).current_dir(&self.0).env("MOTE_DEVICE", device).output().unwrap();
        let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{task} on {device}: {}", texts[1]);
        texts
    }

    /// Its standard error must hold `words`.
    #[track_caller]
    fn says(&self, task: &str, device: &str, status: i32, words: &str) {
        let [_, said] = self.run(task, device, status);
        assert!(said.contains(words), "{task} on {device}: `{words}` is not in: {said}");
    }

    fn configure(&self, text: &str) {
        fs::write(self.0.path().join("sapporo2.config"), text).unwrap();
    }
}

#[test]
fn every_function_of_sapporo_works_shared_and_static() {
    for client in ["so", "a"].map(|extension| Client::new("sapporo", extension)) {
        for device in devices() {
            for task in ["grape6-twice", "grape5"] {
                assert_eq!(client.run(task, &device, 0), ["", ""]);
            }
            client.says("sixth", &device, 0, "the first sink's is used for every pair");
        }
    }
}

#[test]
fn every_function_of_yebisu_works_shared_and_static() {
    for client in ["so", "a"].map(|extension| Client::new("yebisu", extension)) {
        for device in devices() {
            assert_eq!(client.run("forces", &device, 0), ["", ""]);
        }
        client.says("epsj", &devices()[0], 1, "calc_force_on_predictors_epsj: a softening for each source");
    }
}

#[test]
fn a_mistake_is_named_and_ends_the_process() {
    let client = Client::new("sapporo", "so");
    let device = &devices()[0];
    for (mistake, words) in [
        ("closed", "g6_set_j_particle: call g6_open first"),
        ("unsoftened", "call g5_set_eps_to_all first"),
        ("address", "`addr` is -1"),
        ("null", "`x` is a null pointer"),
        ("unstarted", "no force calculation has been started"),
        ("more", "`ni` is 2, but g6calc_firsthalf was given 1"),
        ("pipe", "`ipipe` is 1"),
        ("coincident", "sink 0 (id 1800) and the source at address 1 (id 1797) are at the same position"),
    ] {
        client.says(mistake, device, 1, words);
    }
}

#[test]
fn the_cpu_is_announced_exactly_where_there_is_no_gpu() {
    let client = Client::new("sapporo", "so");
    if client.run("count", "auto", 0)[0] == "0\n" {
        client.says("grape6", "auto", 0, "running on the CPU: ");
        client.says("grape6", "gpu", 1, "error in g6_open");
    } else {
        assert_eq!(client.run("grape6", "auto", 0), ["", ""]);
        client.configure("1\n99\n");
        client.says("grape6", "auto", 1, "there is no GPU 99");
    }
}

#[test]
fn the_configuration_file_is_read_from_the_working_directory() {
    let client = Client::new("sapporo", "so");
    client.configure("3\n0\n0\n0\n");
    for device in devices() {
        assert_eq!(client.run("grape6", &device, 0), ["", ""]);
    }
    client.configure("2\n0\n");
    client.says("grape6", "auto", 1, "sapporo2.config: 2 GPUs are announced, but 1 listed");
}
