//! Winners on disk.

use std::{fs, thread};

use mote::tune::{Autotuner, Cache, Key, size_bucket};

use super::{Script, favouring};
use crate::common::Scratch;

fn key() -> Key {
    Key::new("card", "13.0", ["ptx"], "1024")
}

fn tuner(cache: &Cache, key: Key) -> Autotuner<usize> {
    Script::default().tuner(5).with_cache(cache.clone(), key)
}

/// Sweeps, whatever the cache holds, with `best` the fastest.
fn tune(cache: &Cache, best: usize) {
    let script = Script::default();
    let mut tuner = script.tuner(5).with_cache(cache.clone(), key());
    tuner.restart();
    script.sweep(&mut tuner, favouring(best));
    assert_eq!(tuner.best(), best);
}

#[test]
fn a_winner_holds_for_its_card_driver_code_and_size_alone() {
    let scratch = Scratch::new();
    let cache = Cache::at(scratch.path("new/folder"));
    assert_eq!(tuner(&cache, key()).begin(), 0, "a cold cache gives the default");
    tune(&cache, 3);
    let mut warm = tuner(&cache, key());
    assert!(warm.is_complete() && warm.begin() == 3 && warm.timed_launches() == 0);

    for other in [
        Key::new("other", "13.0", ["ptx"], "1024"),
        Key::new("card", "13.1", ["ptx"], "1024"),
        Key::new("card", "13.0", ["new ptx"], "1024"),
        Key::new("card", "13.0", ["ptx"], "2048"),
    ] {
        assert!(!tuner(&cache, other).is_complete());
    }
    assert!(!Script::default().tuner(3).with_cache(cache.clone(), key()).is_complete(), "3 is no candidate");
    assert!(!tuner(&cache, key()).with_consensus(|_| ()).is_complete());
}

#[test]
fn the_first_format_still_opens() {
    let scratch = Scratch::new();
    let entry = r#"{"name":"scripted","card":"card","driver":"13.0","code":"7394ac0e2af1fb81","size":"1024",
        "winner":"4","scores":[["0",1.5],["4",1.0]]}"#;
    scratch.write("26b92b9cc16ae1ff.tune1.json", entry);
    assert_eq!(tuner(&Cache::at(scratch.path("")), key()).best(), 4);
}

#[test]
fn a_corrupt_entry_is_passed_over_and_replaced() {
    let scratch = Scratch::new();
    let cache = Cache::at(scratch.path(""));
    tune(&cache, 3);
    let path = fs::read_dir(cache.folder()).unwrap().next().unwrap().unwrap().path();
    let good = fs::read(&path).unwrap();
    for bad in [&good[..good.len() / 2], b"", b"\xff\x00\xfe", b"[1, 2]", br#"{"winner": 3}"#] {
        fs::write(&path, bad).unwrap();
        assert!(!tuner(&cache, key()).is_complete() && cache.entries().is_empty());
        tune(&cache, 1);
        assert_eq!(tuner(&cache, key()).best(), 1);
    }
}

#[test]
fn a_cache_that_cannot_be_written_fails_nothing() {
    let scratch = Scratch::new();
    // Permissions would not stop root, but a file in the way does.
    let cache = Cache::at(scratch.write("file", "").join("cache"));
    tune(&cache, 2);
    assert_eq!((cache.entries().len(), cache.clear().unwrap()), (0, 0));
}

#[test]
fn writers_at_once_leave_one_whole_entry() {
    let scratch = Scratch::new();
    let cache = &Cache::at(scratch.path("cache"));
    tune(cache, 0);
    thread::scope(|scope| {
        for best in 1..4 {
            scope.spawn(move || {
                for _ in 0..10 {
                    tune(cache, best);
                    assert!(tuner(cache, key()).is_complete());
                }
            });
        }
    });
    assert_eq!((cache.entries().len(), fs::read_dir(cache.folder()).unwrap().count()), (1, 1));
}

#[test]
fn clearing_spares_other_files() {
    let scratch = Scratch::new();
    let cache = Cache::at(scratch.path(""));
    let notes = scratch.write("notes.json", "{}");
    tune(&cache, 2);
    assert_eq!(cache.clear().unwrap(), 1);
    assert!(notes.exists() && cache.entries().is_empty());
}

#[test]
fn sizes_round_to_the_nearest_power_of_two() {
    assert_eq!([0, 1, 1448, 1449, 131_073, u64::MAX].map(size_bucket), [1, 1, 1024, 2048, 131_072, 1 << 63]);
}
