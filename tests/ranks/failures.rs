//! One rank's failure ends them all.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use mote::follower::{enlist, follow};
use mote::gravity::{Gravity, Settings};
use mote::parallel::Ranks;
use mote::{Device, DeviceChoice, Error, Particles};

use super::{on_ranks, serve_on, with_followers};
use crate::common::{assert_mentions, devices, message};

fn evaluate(device: &Device, ranks: &Ranks) -> mote::Result<()> {
    enlist(ranks, device)?;
    Gravity::shared(device, ranks, Settings::default(), &Particles::plummer(50, 1))?.fields().map(drop)
}

#[test]
fn the_first_follower_to_fail_gives_every_rank_its_message() {
    let device = &devices()[0];
    let told = AtomicU32::new(0);
    let serve = |ranks: &Ranks| {
        let rank = ranks.share().rank;
        let open = |_| {
            if rank < 2 { Ok(device.clone()) } else { Err(Error::Invalid(format!("café {rank} is shut"))) }
        };
        let said = message(follow(ranks, open));
        told.fetch_add((said == "rank 2: café 2 is shut").into(), Relaxed);
        ranks.fail(&said);
    };
    with_followers(4, serve, |ranks| {
        assert_eq!(message(evaluate(device, ranks)), "rank 2: café 2 is shut");
        assert_eq!(message(evaluate(device, ranks)), "rank 2: café 2 is shut");
        assert!(ranks.dismiss(1).is_ok(), "it has been told already");
    });
    assert_eq!(told.into_inner(), 1);
}

#[test]
fn a_failure_after_the_last_exchange_is_not_lost() {
    let said = with_followers(2, |ranks| ranks.fail("too late"), |ranks| message(ranks.dismiss(0)));
    assert_eq!(said, "rank 1: too late");
}

#[test]
fn followers_end_with_the_status_of_a_leader_that_stops_at_any_point() {
    let device = &devices()[0];
    let statuses = AtomicU32::new(0);
    let serve = |ranks: &Ranks| {
        serve_on(device, ranks);
        statuses.fetch_add(ranks.dismissal().unwrap().into(), Relaxed);
    };
    with_followers(3, serve, |ranks| ranks.dismiss(2).unwrap());
    with_followers(3, serve, |ranks| evaluate(device, ranks).and_then(|()| ranks.dismiss(1)).unwrap());
    assert_eq!(statuses.into_inner(), 2 * 2 + 2);
}

#[test]
fn followers_that_fail_with_the_leader_end_with_its_status() {
    let statuses = AtomicU32::new(0);
    let serve = |ranks: &Ranks| {
        ranks.fail("wrong usage");
        statuses.fetch_add(ranks.dismissal().unwrap_or(1).into(), Relaxed);
    };
    with_followers(3, serve, |ranks| ranks.dismiss(2).unwrap());
    assert_eq!(statuses.into_inner(), 2 * 2);
}

#[test]
fn devices_of_two_kinds_are_refused() {
    let [cpu, emulator] =
        [DeviceChoice::Cpu, DeviceChoice::Emulator].map(|choice| Device::open(choice).unwrap());
    let said = with_followers(2, |ranks| serve_on(&emulator, ranks), |ranks| message(evaluate(&cpu, ranks)));
    assert_mentions(&said, &["rank 1", "emulator", "--device"]);
}

#[test]
fn bodies_that_the_followers_no_longer_hold_give_no_answer() {
    let device = &devices()[0];
    let said = on_ranks(device, 2, |ranks| {
        let load = |seed| {
            Gravity::shared(device, ranks, Settings::default(), &Particles::plummer(50, seed)).unwrap()
        };
        let mut earlier = load(1);
        let _later = load(2);
        assert_mentions(&message(earlier.update(&[])), &["cannot be changed"]);
        message(earlier.fields())
    });
    assert_mentions(&said, &["out of step"]);
}
