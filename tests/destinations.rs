//! Where the commands' single outputs go: through links, into pipes, and nowhere if they cannot be whole.
//!
//! No test names anything in `/dev`, which a faulty build could replace.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::thread;

use crate::common::{Scratch, assert_mentions, stderr_of};
use crate::long_run::contents;
use crate::long_run::process::{Endless, make_pipe, with_file_limit};
use crate::md_files::with_liquid;

/// Each command up to the name of its output, and that name's extension. The same command gives the same bytes.
const COMMANDS: [(&str, &str); 6] = [
    ("init plummer -n 20 --unscaled -o", "txt"),
    ("gravity in.txt --deterministic -o", "csv"),
    ("gravity in.txt --deterministic -o", "npz"),
    ("energy in.toml --deterministic --forces", "npy"),
    ("random --count 300 -o", "txt"),
    ("init lj-fluid -n 256 --force -o", "toml"),
];

const PLOT: &str = "probe --trace --bytes 4K --stride 64 --plot";

/// Calls `test` with each command, the name `out.EXTENSION`, and the bytes that it writes to a plain file of that name.
fn for_each_command(test: impl Fn(&Scratch, &str, &str, &[u8])) {
    let scratch = with_liquid("lj-fluid -n 256");
    scratch.json("init plummer -n 20 --device cpu -o in.txt");
    for (command, extension) in COMMANDS {
        let name = format!("out.{extension}");
        scratch.json(&format!("{command} {name}"));
        let expected = fs::read(scratch.path(&name)).unwrap();
        fs::remove_file(scratch.path(&name)).unwrap();
        test(&scratch, command, &name, &expected);
        fs::remove_file(scratch.path(&name)).unwrap();
    }
}

#[test]
fn a_chain_of_links_stays_and_its_target_keeps_its_mode() {
    for_each_command(|scratch, command, name, expected| {
        fs::create_dir(scratch.path("far")).unwrap();
        symlink("far/middle", scratch.path(name)).unwrap();
        symlink("target", scratch.path("far/middle")).unwrap();
        let target = scratch.path("far/target");
        scratch.json(&format!("{command} {name}"));
        assert!(fs::read(&target).unwrap() == expected, "{command}");

        fs::write(&target, "old").unwrap();
        fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
        scratch.json(&format!("{command} {name}"));
        assert!(fs::read(&target).unwrap() == expected, "{command}");
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert!(scratch.path(name).is_symlink() && scratch.path("far/middle").is_symlink());
        assert_eq!(contents(scratch, "far").len(), 2);
        fs::remove_dir_all(scratch.path("far")).unwrap();
    });
}

#[test]
fn a_pipe_gets_the_bytes_of_a_file_and_stays_a_pipe() {
    for_each_command(|scratch, command, name, expected| {
        let pipe = make_pipe(scratch, name);
        let reader = thread::spawn(move || fs::read(pipe).unwrap());
        scratch.json(&format!("{command} {name}"));
        assert!(scratch.path(name).metadata().unwrap().file_type().is_fifo());
        assert!(reader.join().unwrap() == expected, "{command}");
    });
}

#[test]
fn standard_output_gets_only_the_data_and_keeps_what_the_shell_wrote() {
    for_each_command(|scratch, command, name, expected| {
        symlink("/proc/self/fd/1", scratch.path(name)).unwrap();
        let mut mote = scratch.mote(&format!("{command} {name}"));
        assert!(mote.output().unwrap().stdout == expected, "{command}");

        let mut log = File::create(scratch.path("log")).unwrap();
        log.write_all(b"before").unwrap();
        assert_mentions(&stderr_of(mote.stdout(log.try_clone().unwrap()), 0), &["wrote"]);
        log.write_all(b"after").unwrap();
        assert!(
            fs::read(scratch.path("log")).unwrap() == [b"before", expected, b"after"].concat(),
            "{command}"
        );
    });
}

#[test]
fn a_stream_needs_no_extension() {
    let scratch = with_liquid("lj-fluid -n 256");
    scratch.write("in.txt", "1 0 0 0 0 0 0\n");
    symlink("/proc/self/fd/1", scratch.path("stdout")).unwrap();
    for (command, start) in
        [("gravity in.txt -o", &b"acc_x,"[..]), ("energy in.toml --forces", b"\x93NUMPY"), (PLOT, b"<svg")]
    {
        let output = scratch.mote(&format!("{command} stdout")).output().unwrap();
        assert!(output.status.success() && output.stdout.starts_with(start), "{command}: {output:?}");
    }
}

#[test]
fn a_limit_on_the_size_of_files_is_an_error_that_keeps_the_old_file() {
    for_each_command(|scratch, command, name, _| {
        scratch.write(name, "old");
        let mote = scratch.mote(&format!("{command} {name}"));
        assert_mentions(&stderr_of(&mut with_file_limit(&mote, 1), 1), &["out.", "cannot be written"]);
        assert_eq!(fs::read(scratch.path(name)).unwrap(), b"old");
        let mut names = fs::read_dir(scratch.path("")).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(names.find(|name| name.as_encoded_bytes().starts_with(b".")), None);
    });
}

#[test]
fn a_link_that_leads_nowhere_or_to_the_input_is_refused() {
    let scratch = Scratch::new();
    let input = scratch.write("in.txt", "1 0 0 0 0 0 0\n");
    for (target, cause) in [
        ("out.csv", "symbolic links"),
        ("nowhere/out", "no folder"),
        (".", "a folder"),
        ("in.txt", "the input"),
    ] {
        symlink(target, scratch.path("out.csv")).unwrap();
        assert_mentions(&stderr_of(&mut scratch.mote("gravity in.txt -o out.csv"), 1), &["out.csv", cause]);
        assert!(scratch.path("out.csv").is_symlink());
        fs::remove_file(scratch.path("out.csv")).unwrap();
    }
    assert_eq!(fs::read(input).unwrap(), b"1 0 0 0 0 0 0\n");
}

#[test]
fn the_longest_name_can_be_written() {
    let scratch = Scratch::new();
    let name = format!("a{}", "é".repeat(127));
    scratch.json(&format!("random -o {name}"));
    assert!(scratch.path(&name).is_file());
}

#[test]
fn a_signal_leaves_no_partial_file() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("to")).unwrap();
    scratch.write("to/out.txt", "old");
    let mut run = Endless::start(scratch.mote("random --count 1000000000000 -o to/out.txt"));
    run.wait_for(|| fs::read_dir(scratch.path("to")).unwrap().count() > 1);
    assert_eq!(run.signal("TERM").0, None, "it dies of the signal");
    assert_eq!(Vec::from_iter(contents(&scratch, "to")), [("out.txt".into(), b"old".into())]);
}
