//! `mote probe`, as a user runs it.

use std::fs;

use mote::probe::{Chase, Trace};
use serde_json::json;

use crate::common::{Scratch, assert_mentions, stderr_of};

fn stdout(scratch: &Scratch, arguments: &str) -> String {
    let output = scratch.mote(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_trace_is_csv_or_json_and_a_plot() {
    let scratch = Scratch::new();
    let chase = "probe --trace --bytes 1KiB --stride 384 --accesses 4";
    let csv = stdout(&scratch, &format!("{chase} --device emulator"));
    assert_eq!(csv, "access,index,cycles\n0,0,1\n1,96,1\n2,192,1\n3,0,1\n");

    let found = scratch.json(&format!("{chase} --plot trace.svg"));
    assert_eq!((&found["index"], &found["bytes"]), (&json!([0, 96, 192, 0]), &json!(1024)));
    let svg = fs::read_to_string(scratch.path("trace.svg")).unwrap();
    assert_mentions(&svg, &["1 KiB, stride 384 B, rising, warm, ca", "</svg>"]);
    assert_eq!(svg.matches("<circle").count(), 4);
    assert_eq!(
        scratch.json("probe --trace --bytes 4 --stride 4 --accesses 1 --plot one.svg")["index"],
        json!([0])
    );
}

#[test]
fn a_map_is_json_and_a_plot() {
    let scratch = Scratch::new();
    let found = scratch.json("probe --max-bytes 128k --plot map.svg");
    for key in ["line_bytes", "sector_bytes", "dram_fetch_bytes"] {
        assert!(found.get(key).is_some(), "{key}");
    }
    for level in found["levels"].as_array().unwrap() {
        assert!(level["name"].is_string() && level.get("bytes").is_some());
        for key in ["latency_cycles", "latency_ns", "bytes_per_second"] {
            let spread = &level[format!("{key}_spread")];
            match level[key].as_f64() {
                value @ Some(_) => {
                    assert!(spread[0].as_f64() <= value && value <= spread[1].as_f64(), "{level}")
                }
                None => assert!(level["undetermined"].as_array().unwrap().contains(&key.into()), "{level}"),
            }
        }
    }
    let svg = fs::read_to_string(scratch.path("map.svg")).unwrap();
    assert_mentions(&svg, &[found["device"].as_str().unwrap(), "random, stride", "64 KiB", "</svg>"]);
}

#[test]
fn a_map_is_a_table_and_warns_of_a_short_sweep() {
    let scratch = Scratch::new();
    let table = stdout(&scratch, "probe --device emulator");
    assert_mentions(
        &table,
        &["| shared        | 1.00 (1.00-1.00) |", "| unidentified  | 1.00 (1.00-1.00) |"],
    );
    assert_mentions(
        &table,
        &["| read-only     | 1.00", "| constant 1    | 1.00", "| remote shared | 1.00", "| TLB", "| banks"],
    );
    let warnings = stderr_of(&mut scratch.mote("probe --device cpu --max-bytes 64KiB --max-seconds 0"), 0);
    assert_mentions(&warnings, &["ends at 65536 bytes", "ran out of time"]);
}

#[test]
fn two_maps_are_compared() {
    let scratch = Scratch::new();
    let new = scratch.json("probe --device emulator --max-bytes 64k");
    scratch.write("new.json", format!("\u{feff}{new:#}"));
    let level = json!({ "name": "L1", "bytes": 49152, "line_bytes": null, "lru": true, "undetermined": ["line_bytes"] });
    let shared = json!({ "name": "shared", "latency_cycles": 4.0 });
    scratch.write("old.json", json!({ "device": "an old\u{1b}card", "levels": [shared, level] }).to_string());

    let found = scratch.json("probe --compare old.json new.json");
    assert_eq!(found["devices"][1], new["device"]);
    let cycles = new["levels"][0]["latency_cycles"].as_f64().unwrap();
    let first = json!({ "level": "shared", "figure": "latency_cycles", "values": [4.0, cycles], "ratio": cycles / 4.0 });
    assert_eq!(found["figures"][0], first);
    let table = stdout(&scratch, "probe --compare old.json new.json").replace(' ', "");
    assert_mentions(
        &table,
        &["|anoldcard|", "|L1|capacity|48KiB|||", "|L1|line|?|", "|L1|LRU|yes|", "|banks|count||?|"],
    );

    scratch.write("again.json", new.to_string());
    let of_one_device = stdout(&scratch, "probe --compare new.json again.json").replace(' ', "");
    assert_mentions(&of_one_device, &["|new.json|again.json|"]);

    scratch.write("trace.json", scratch.json("probe --trace --bytes 4 --stride 4").to_string());
    scratch.write("table.json", &table);
    for (file, cause) in [("trace.json", "no levels"), ("table.json", "line 1"), ("none.json", "cannot read")]
    {
        let message = stderr_of(&mut scratch.mote(&format!("probe --compare old.json {file}")), 1);
        assert_mentions(&message, &[file, cause]);
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    let scratch = Scratch::new();
    for (arguments, cause) in [
        ("--trace --bytes 4096", "--stride"),
        ("--cold", "--trace"),
        ("--bytes 4096 --stride 4", "--trace"),
        ("--trace --bytes 4096 --stride 0", "the stride is 0"),
        ("--trace --bytes 4096 --stride 6", "multiple of 4"),
        ("--trace --bytes 4096 --stride 8K", "the array's 4096"),
        ("--trace --bytes 0 --stride 4", "the array is 0"),
        ("--trace --bytes 9GiB --stride 4", "8 GiB"),
        ("--trace --bytes 99999999999999G --stride 4", "whole number"),
        ("--trace --bytes 1.5M --stride 4", "whole number"),
        ("--trace --bytes 4K --stride 4 --accesses 0", "1 to 4096"),
        ("--trace --bytes 4K --stride 4 --operator wb", "cg, cs"),
        ("--trace --bytes 4K --stride 4 --max-bytes 1M", "cannot be used with"),
        ("--max-bytes 1K", "64 KiB"),
        ("--compare a.json", "2 values"),
        ("--compare a.json b.json --plot map.svg", "cannot be used with"),
        ("--plot out.png", ".svg"),
    ] {
        assert_mentions(&stderr_of(&mut scratch.mote(&format!("probe {arguments}")), 2), &[cause]);
    }
}

#[test]
fn a_failure_leaves_an_old_plot_and_nothing_else() {
    let scratch = Scratch::new();
    let old = scratch.write("old.svg", "old");
    for (arguments, cause) in [
        ("--plot nowhere/map.svg", "cannot write nowhere/map.svg"),
        ("--plot old.svg --device cpu --trace --bytes 4K --stride 4 --operator cg", "`cg`"),
    ] {
        assert_mentions(&stderr_of(&mut scratch.mote(&format!("probe {arguments}")), 1), &[cause]);
    }
    assert_eq!(fs::read_to_string(old).unwrap(), "old");
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[test]
fn a_name_stays_text() {
    let scratch = Scratch::new();
    let path = scratch.path("trace.svg");
    mote::cli::write_trace(&path, "<b>R&D</b>", &Chase::new(4, 4), &Trace::default()).unwrap();
    assert!(fs::read_to_string(path).unwrap().contains("&lt;b&gt;R&amp;D&lt;/b&gt;"));
}
