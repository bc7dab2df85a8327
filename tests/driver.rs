//! What the program does with other drivers and cards, and when they let it down, shown with a stand-in.

use std::fs;
use std::process::Command;

use crate::common::{Scratch, assert_mentions, json_of, stderr_of};
use crate::fake_driver::{compile_library, use_fake_driver, with_fake_driver};

fn failing(scratch: &Scratch, fault: &str, arguments: &str) -> Command {
    use_fake_driver(scratch.mote(arguments), scratch, fault)
}

#[test]
fn each_failure_names_its_cause() {
    let scratch = with_fake_driver();
    let cases: [(&str, &str, &[&str]); 7] = [
        ("old-driver", "gpu", &["too old", "CUDA 10.2", "11.4"]),
        ("no-card", "gpu", &["NO_DEVICE"]),
        ("mismatch", "gpu", &["DRIVER_MISMATCH"]),
        ("old-card", "gpu", &["Fake card", "6.1", "7.0"]),
        ("none", "gpu:1", &["no GPU 1", "sees 1"]),
        ("memory", "gpu", &["Fake card is out of memory", "224 bytes wanted", "77 free"]),
        ("none", "gpu", &["could not compile gravity_", "line 3: the fake compiler objects"]),
    ];
    for (fault, device, parts) in cases {
        assert_mentions(
            &stderr_of(&mut failing(&scratch, fault, &format!("gravity two.txt --device {device}")), 1),
            parts,
        );
    }
}

#[test]
fn auto_announces_why_it_uses_the_cpu() {
    let scratch = with_fake_driver();
    let mut command = failing(&scratch, "old-driver", "gravity two.txt --device auto");
    assert_mentions(&stderr_of(&mut command, 0), &["running on the CPU", "too old"]);
    assert_eq!(json_of(&mut command)["potential"], -1.0);
}

#[test]
fn devices_lists_a_card_or_says_why_not() {
    let scratch = with_fake_driver();
    let listed = json_of(&mut failing(&scratch, "none", "devices --device auto"));
    assert_eq!(
        (&listed["devices"][0]["name"], &listed["devices"][0]["cuda"]),
        (&"Fake card".into(), &"12.0".into())
    );
    let listed = json_of(&mut failing(&scratch, "old-card", "devices --device auto"));
    assert_eq!(listed["devices"][0]["device"], "cpu");
    assert_mentions(listed["problems"][0].as_str().unwrap(), &["gpu:0", "compute capability"]);
}

#[test]
fn any_status_of_any_call_is_named() {
    let scratch = with_fake_driver();
    let run = |function: &str, status: &str| {
        let mut command = failing(&scratch, "idle", "gravity two.txt --device gpu");
        command.env("FAKE_FUNCTION", function).env("FAKE_STATUS", status);
        command
    };
    let needed = "cuDriverGetVersion cuInit cuDeviceGetCount cuDeviceGet cuDeviceGetName cuDeviceGetAttribute \
        cuDeviceTotalMem_v2 cuDevicePrimaryCtxRetain cuCtxSetCurrent cuStreamCreateWithPriority cuMemAlloc_v2 \
        cuMemcpyHtoDAsync_v2 cuMemsetD8Async cuModuleLoadDataEx cuModuleGetFunction cuLaunchKernel \
        cuMemcpyDtoHAsync_v2 cuStreamSynchronize";
    let statuses = [
        ("46", "CUDA_ERROR_DEVICE_UNAVAILABLE (46)"),
        ("226", "CUDA_ERROR_CONTAINED (226)"),
        ("702", "CUDA_ERROR_LAUNCH_TIMEOUT (702)"),
        ("810", "CUDA_ERROR_MPS_CLIENT_TERMINATED (810)"),
        ("12345", "no name for (12345)"),
    ];
    for function in needed.split_whitespace() {
        for (status, name) in statuses {
            assert_mentions(&stderr_of(&mut run(function, status), 1), &[name]);
        }
    }
    // A lost timing or a failure to tidy up spoils no result.
    let dispensable = "cuEventCreate cuEventRecord cuEventDestroy_v2 cuMemFree_v2 cuModuleUnload cuStreamDestroy_v2 \
        cuDevicePrimaryCtxRelease_v2";
    for function in dispensable.split_whitespace() {
        assert_eq!(json_of(&mut run(function, "810"))["n"], 2);
    }
}

#[test]
fn auto_tries_every_card_before_the_cpu() {
    let scratch = with_fake_driver();
    let run = |busy: &str, device: &str| {
        let mut command = failing(&scratch, "idle", &format!("gravity two.txt --device {device}"));
        command.env("FAKE_CARDS", "3").env("FAKE_BUSY", busy);
        command
    };
    assert_mentions(
        &stderr_of(&mut run("2", "auto"), 0),
        &["running on GPU 2", "GPU 1 cannot", "UNAVAILABLE"],
    );
    assert_eq!(json_of(&mut run("2", "auto"))["device"], "Fake card");
    assert_mentions(&stderr_of(&mut run("3", "auto"), 0), &["running on the CPU", "GPU 2 cannot"]);
    assert_mentions(&stderr_of(&mut run("2", "gpu"), 1), &["UNAVAILABLE"]);
}

#[test]
fn the_toolkit_s_stub_hides_no_driver_and_is_named() {
    let scratch = with_fake_driver();
    compile_library(&scratch, "libcuda.so", "int cuDriverGetVersion(int *version) { return 34; }");
    assert_eq!(
        json_of(&mut failing(&scratch, "idle", "gravity two.txt --device gpu"))["device"],
        "Fake card"
    );
    let said = stderr_of(&mut failing(&scratch, "stub", "gravity two.txt --device gpu"), 1);
    assert_mentions(&said, &["CUDA_ERROR_STUB_LIBRARY (34)", "LD_LIBRARY_PATH"]);
}

/// Each launch of a command on the idle card: the kernel, and the threads in a row of its grid.
fn launches(scratch: &Scratch, arguments: &str, card: &[(&str, &str)]) -> Vec<(String, u64)> {
    scratch.write("calls", "");
    stderr_of(failing(scratch, "idle", &format!("{arguments} --device gpu")).envs(card.iter().copied()), 0);
    let calls = fs::read_to_string(scratch.path("calls")).unwrap();
    let words = calls.lines().map(|line| line.split_once(' ').unwrap());
    words.map(|(name, number)| (name.into(), number.parse().unwrap())).collect()
}

#[test]
fn the_driver_s_ratio_decides_the_default_precision() {
    let scratch = with_fake_driver();
    let said = |arguments: &str, ratio: &str| {
        let mut command = failing(&scratch, "idle", &format!("{arguments} --device gpu"));
        stderr_of(command.env("FAKE_FP64_RATIO", ratio), 0)
    };
    let nbody = "nbody two.txt --until 0 -o run --force";
    for ratio in ["32", "64"] {
        assert_mentions(
            &said(nbody, ratio),
            &[&format!("1/{ratio}"), "order 4 in double-single on Fake card"],
        );
        assert_mentions(&said("gravity two.txt", ratio), &["warning", "--precision double-single"]);
    }
    assert!(!said("gravity two.txt --precision double", "64").contains("FP64"));
    assert!(!said("gravity two.txt", "2").contains("FP64"));
    assert_mentions(&said(&format!("{nbody} --precision double"), "64"), &["in double on"]);
    assert_mentions(&said(nbody, "2"), &["in double on"]);
}

fn write_lattice(scratch: &Scratch, bodies: u64) {
    let row = |body| format!("1 {} {} {} 0 0 0\n", body % 37, body / 37 % 37, body / (37 * 37));
    scratch.write("many.txt", (0..bodies).map(row).collect::<String>());
}

#[test]
fn a_large_run_on_slow_fp64_has_no_pair_loop_in_double() {
    let scratch = with_fake_driver();
    write_lattice(&scratch, 9000);
    let in_double = |ratio| {
        let nbody = "nbody many.txt --until 0 -o run --force --precision double-single --no-regularisation";
        let kernels = launches(&scratch, nbody, &[("FAKE_FP64_RATIO", ratio)]);
        kernels
            .iter()
            .filter(|(name, _)| name.starts_with("gravity") && name.contains("_double_mutual"))
            .count()
    };
    assert!(in_double("2") >= 3);
    assert_eq!(in_double("64"), 0);
}

#[test]
fn a_watchdog_bounds_the_pairs_of_each_launch() {
    const BODIES: u64 = 50_000;
    // Half a second of 20 multiprocessors with two FP64 lanes each, at 1 GHz and 40 instructions a pair.
    const MOST_PAIRS: u64 = 500_000_000;
    let scratch = with_fake_driver();
    write_lattice(&scratch, BODIES);
    let sinks_of_launches = |watchdog| -> Vec<u64> {
        let card = [("FAKE_FP64_RATIO", "64"), ("FAKE_WATCHDOG", watchdog)];
        let kernels = launches(&scratch, "gravity many.txt", &card).into_iter();
        let sinks = kernels.filter_map(|(name, threads)| {
            Some(threads * name.strip_prefix("gravity_4_double_mutual_")?.parse::<u64>().unwrap())
        });
        sinks.collect()
    };
    assert_eq!(sinks_of_launches("0").len(), 1);
    let cut = sinks_of_launches("1");
    assert!(
        cut.iter().sum::<u64>() >= BODIES && cut.iter().all(|sinks| sinks * BODIES <= MOST_PAIRS),
        "{cut:?}"
    );
}

/// The launches and graphs of a run of argon that is long enough for its autotuners to settle.
fn md_launches(scratch: &Scratch, atoms: u32, card: &[(&str, &str)]) -> Vec<(String, u64)> {
    let input = format!("argon{atoms}.toml");
    if !scratch.path(&input).exists() {
        stderr_of(&mut scratch.mote(&format!("init lj-fluid -n {atoms} -o {input} --device cpu")), 0);
    }
    launches(scratch, &format!("md {input} --steps 6000 -o run --force"), card)
}

#[test]
fn the_card_and_its_driver_decide_the_pair_kernels_and_graph_priorities() {
    const NODE_PRIORITY: u64 = 8;
    let scratch = with_fake_driver();
    for (cuda, major, acts_as, has_sm_90, flags) in [
        ("12010", "9", "", true, NODE_PRIORITY),
        ("12010", "9", "baseline", false, NODE_PRIORITY),
        ("11070", "8", "", false, NODE_PRIORITY),
        ("11060", "8", "", false, 0),
    ] {
        let calls = md_launches(
            &scratch,
            500,
            &[("FAKE_CUDA", cuda), ("FAKE_MAJOR", major), ("MOTE_ACT_AS", acts_as)],
        );
        let pair_kernels =
            Vec::from_iter(calls.iter().filter(|(name, _)| name.starts_with("nonbonded_force")));
        assert!(!pair_kernels.is_empty());
        assert!(
            pair_kernels.iter().all(|(name, _)| name.ends_with("_sm90") == has_sm_90),
            "{cuda} {acts_as}"
        );
        assert_eq!(
            calls.iter().find(|(name, _)| name == "graph").map(|graph| graph.1),
            Some(flags),
            "{cuda}"
        );
    }
}

#[test]
fn steps_that_would_outlast_a_watchdog_are_no_graph() {
    let scratch = with_fake_driver();
    // So slow a card makes a few atoms take as long as a million do on a real one.
    for (ratio, has_graphs) in [("64", true), ("10000000", false)] {
        let calls = md_launches(&scratch, 500, &[("FAKE_WATCHDOG", "1"), ("FAKE_FP64_RATIO", ratio)]);
        assert_eq!(calls.iter().any(|(name, _)| name == "graph"), has_graphs);
    }
}
