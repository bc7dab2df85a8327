//! What the program says when the driver lets it down, shown with a stand-in for the driver.

use std::process::Command;

use crate::common::{Scratch, assert_mentions, json_of, stderr_of};
use crate::fake_driver::{use_fake_driver, with_fake_driver};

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
