//! Sweeps, idling, rescans and rejections.

use mote::Error;
use mote::tune::{Autotuner, Average, Search};
use proptest::prelude::*;

use super::{Script, favouring};
use crate::common::{assert_mentions, message, seeded};

#[test]
fn an_exhaustive_sweep_takes_an_odd_number_of_samples_of_each() {
    let script = Script::default();
    let mut tuner = script.tuner(3).with_search(Search::Exhaustive).with_samples(2);
    assert_eq!(script.sweep(&mut tuner, favouring(1)), [0, 1, 2, 0, 1, 2, 0, 1, 2, 1]);
    assert_eq!((tuner.name(), tuner.best(), tuner.timed_launches()), ("scripted", 1, 9));
    assert_eq!(tuner.scores().map(|(_, score)| score.unwrap()).collect::<Vec<_>>(), [1.1, 1.0, 1.1]);
}

#[test]
fn the_median_ignores_a_spike_and_the_mean_does_not() {
    for (average, winner) in [(Average::Median, 0), (Average::Mean, 1)] {
        let script = Script::default();
        let mut tuner = script.tuner(2).with_search(Search::Exhaustive).with_average(average);
        let mut times_of_first = [1.0, 1.0, 50.0, 1.0, 1.0, 1.0].into_iter();
        script
            .sweep(&mut tuner, |candidate| if candidate == 0 { times_of_first.next().unwrap() } else { 2.0 });
        assert_eq!(tuner.best(), winner);
    }
}

#[test]
fn it_idles_for_a_period_and_then_follows_a_change() {
    let script = Script::default();
    let mut tuner = script.tuner(6);
    tuner.set_period(20);
    script.sweep(&mut tuner, favouring(2));
    let timed = tuner.timed_launches();
    // The call that ended the sweep was the first idle one.
    for _ in 1..20 {
        assert_eq!(script.call(&mut tuner, favouring(5)), 2);
    }
    assert_eq!(tuner.timed_launches(), timed);
    let rescan: Vec<usize> = (0..30).map(|_| script.call(&mut tuner, favouring(5))).collect();
    assert_eq!(rescan[..6], [0, 1, 2, 3, 4, 5]);
    assert!(tuner.is_complete() && tuner.best() == 5);
}

#[test]
fn disabled_it_gives_the_first_parameter_or_the_winner() {
    static WARNINGS: std::sync::Mutex<String> = std::sync::Mutex::new(String::new());
    struct Recorder;
    impl log::Log for Recorder {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            *WARNINGS.lock().unwrap() += &record.args().to_string();
        }
        fn flush(&self) {}
    }
    log::set_logger(&Recorder).unwrap();
    log::set_max_level(log::LevelFilter::Warn);

    let script = Script::default();
    let mut tuner = script.tuner(4);
    assert_eq!([(); 3].map(|()| script.call(&mut tuner, favouring(2))), [0, 1, 2]);
    tuner.set_enabled(false);
    assert_eq!([(); 50].map(|()| script.call(&mut tuner, favouring(2))), [0; 50]);
    assert!(!tuner.is_complete());

    tuner.set_enabled(true);
    assert_eq!(script.sweep(&mut tuner, favouring(2))[0], 3);
    tuner.set_period(1);
    tuner.set_enabled(false);
    assert_eq!([(); 50].map(|()| script.call(&mut tuner, favouring(0))), [2; 50]);
    assert_eq!(
        WARNINGS
            .lock()
            .unwrap()
            .matches("scripted was disabled before its first sweep ended: using 0")
            .count(),
        1
    );
}

#[test]
fn late_times_are_not_waited_for() {
    let prompt = Script::default();
    let late = Script::lagging(40);
    let mut prompt_tuner = prompt.tuner(8);
    let mut late_tuner = late.tuner(8);
    prompt.sweep(&mut prompt_tuner, favouring(6));
    let given = late.sweep(&mut late_tuner, favouring(6));
    assert_eq!(given[8..48], [0; 40], "the default does the work meanwhile");
    assert_eq!((late_tuner.best(), late_tuner.timed_launches()), (6, prompt_tuner.timed_launches()));
}

#[test]
fn a_lost_lap_is_taken_again_and_a_dead_clock_leaves_the_default() {
    let script = Script::default();
    let mut tuner = script.tuner(4);
    let mut compiled = [false; 4];
    script.sweep(&mut tuner, |at| {
        if std::mem::replace(&mut compiled[at], true) { favouring(3)(at) } else { f64::NAN }
    });
    assert_eq!(tuner.best(), 3);

    let mut tuner = script.tuner(4);
    script.sweep(&mut tuner, |_| f64::NAN);
    assert_eq!(tuner.best(), 0);
}

#[test]
fn times_are_compared_for_equal_work() {
    let script = Script::default();
    let mut tuner = script.tuner(2).with_search(Search::Exhaustive);
    for work in [1.0, 3.0].into_iter().cycle().take(11) {
        tuner.set_work(work);
        script.call(&mut tuner, |candidate| work * favouring(1)(candidate));
    }
    assert!(tuner.is_complete() && tuner.best() == 1);
}

fn refusal() -> Error {
    Error::LaunchRefused { kernel: "test", reason: "too many threads".into() }
}

#[test]
fn every_call_does_its_work_once_though_candidates_cannot_launch() {
    let script = Script::lagging(2);
    let mut tuner = script.tuner(6);
    tuner.set_period(10);
    let mut done = 0;
    let mut refused = 0;
    for call in 1..=200 {
        // The default never launches, and the winner stops launching halfway.
        let launch = |&candidate: &usize| {
            if candidate == 0 || candidate == 3 && call > 100 {
                refused += 1;
                return Err(refusal());
            }
            script.launch(favouring(3)(candidate) + 0.01 * candidate as f64);
            done += 1;
            Ok(())
        };
        tuner.run(launch).unwrap();
        assert_eq!(done, call);
        assert!(call != 100 || tuner.best() == 3);
    }
    assert_eq!((refused, tuner.best()), (2, 2));
}

#[test]
fn when_every_leader_stops_launching_the_next_best_wins() {
    let script = Script::default();
    let mut tuner = script.tuner(4);
    for call in 0..30 {
        let launch = |&candidate: &usize| {
            if call >= 4 && candidate % 3 == 0 {
                return Err(refusal());
            }
            script.launch([1.0, 3.0, 2.0, 1.0][candidate]);
            Ok(())
        };
        tuner.run(launch).unwrap();
    }
    assert!(tuner.is_complete() && tuner.best() == 2);
}

#[test]
fn errors_come_out_when_no_candidate_is_left_or_none_is_to_blame() {
    let script = Script::default();
    let mut attempts = 0;
    let mut fail = |error: fn() -> Error| {
        attempts = 0;
        let result: mote::Result<()> = script.tuner(3).run(|_| {
            attempts += 1;
            Err(error())
        });
        (message(result), attempts)
    };
    assert_eq!(fail(refusal), ("test cannot be launched: too many threads".into(), 3));
    assert_eq!(fail(|| Error::Invalid("bad input".into())), ("bad input".into(), 1));
    assert_mentions(&message(Autotuner::new("idle", 0..0, Box::new(script))), &["idle", "no candidates"]);
}

#[test]
fn a_slow_first_launch_does_not_put_the_default_out() {
    let script = Script::default();
    let mut tuner = script.tuner(30);
    let mut cold = true;
    script.sweep(
        &mut tuner,
        |candidate| if std::mem::take(&mut cold) { 10.0 } else { favouring(0)(candidate) },
    );
    assert_eq!(tuner.best(), 0);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_race_against_a_noisy_clock_is_close_and_cheap(
        times in prop::collection::vec(prop_oneof![1.0..1.1, 1.0..3.0], 24..100),
        noise in prop::collection::vec(0.992..1.008, 997),
        lag in 0_usize..5,
    ) {
        let script = Script::lagging(lag);
        let mut tuner = script.tuner(times.len());
        let mut noise = noise.iter().cycle();
        script.sweep(&mut tuner, |candidate| times[candidate] * noise.next().unwrap());
        prop_assert!(times[tuner.best()] <= 1.02 * times.iter().copied().fold(f64::MAX, f64::min));
        prop_assert!(3 * tuner.timed_launches() <= 5 * times.len() as u64);
    }
}
