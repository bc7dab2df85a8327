//! Several ranks agree on one winner.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use mote::Error;

use super::Script;

#[test]
fn ranks_with_different_clocks_and_limits_agree_in_the_same_call() {
    // Alone, the first would choose 0. The second would choose 3, which the first cannot launch.
    let times = [[1.0, 2.0, 2.1, f64::NAN], [9.0, 2.2, 2.0, 1.0]];
    let (to_second, from_first) = mpsc::channel();
    let (to_first, from_second) = mpsc::channel();
    let links = [(to_second, from_second), (to_first, from_first)];

    let ranks = links.into_iter().zip(times).zip([0, 7]).map(|(((send, receive), times), lag)| {
        thread::spawn(move || {
            let call = Arc::new(AtomicUsize::new(0));
            let script = Script::lagging(lag);
            let this_call = Arc::clone(&call);
            let mut tuner = script.tuner(4).with_consensus(move |values| {
                send.send((this_call.load(Relaxed), values.to_vec())).unwrap();
                let (other_call, others): (usize, Vec<f64>) =
                    receive.recv_timeout(Duration::from_secs(60)).unwrap();
                assert_eq!((other_call, others.len()), (this_call.load(Relaxed), values.len()));
                values.iter_mut().zip(others).for_each(|(value, other)| *value = value.max(other));
            });
            while !tuner.is_complete() {
                call.fetch_add(1, Relaxed);
                let launch = |&candidate: &usize| {
                    if times[candidate].is_nan() {
                        return Err(Error::LaunchRefused { kernel: "test", reason: String::new() });
                    }
                    script.launch(times[candidate]);
                    Ok(())
                };
                tuner.run(launch).unwrap();
            }
            (tuner.best(), call.load(Relaxed))
        })
    });
    let outcomes: Vec<_> = ranks.collect::<Vec<_>>().into_iter().map(|rank| rank.join().unwrap()).collect();
    assert_eq!(outcomes[0], outcomes[1]);
    assert_eq!(outcomes[0].0, 2);
}
