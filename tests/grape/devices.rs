//! Choosing devices as Sapporo2 does.

use mote::grape::{Wanted, open_devices};

use crate::common::{Scratch, assert_mentions, message};

#[test]
fn the_configuration_file_follows_sapporos_convention() {
    let scratch = Scratch::new();
    let read = |text: &str| Wanted::from_file(&scratch.write("sapporo2.config", text));
    assert_eq!(Wanted::from_file(&scratch.path("missing")).unwrap(), Wanted::All);
    assert_eq!(read("0\n").unwrap(), Wanted::All);
    assert_eq!(read("-2\n").unwrap(), Wanted::Any(2));
    assert_eq!(read("2 cards\r\n\r\n3\r\n1\r\nnot read\r\n").unwrap(), Wanted::Listed(vec![3, 1]));
    assert_eq!(read("\u{feff}2\r0\r0\r").unwrap(), Wanted::Listed(vec![0, 0]));
    assert_mentions(&message(read("two\n")), &["sapporo2.config", "`two`"]);
    assert_mentions(&message(read("1\n-4\n")), &["sapporo2.config", "numbered from 0"]);
}

#[test]
fn a_list_gives_that_many_emulators_but_one_cpu() {
    let count = |name| open_devices(name, &Wanted::Listed(vec![0, 0, 1])).map(|opened| opened.devices.len());
    assert_eq!((count("emulator").unwrap(), count("cpu").unwrap()), (3, 1));
    assert_mentions(&message(count("card")), &["`card` is no device"]);
}
