//! Runs that are signalled, killed, or left without room.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use crate::common::Scratch;

/// A run that would go on for hours. It dies with the test.
pub struct Endless(Option<Child>);

impl Endless {
    pub fn start(mut command: Command) -> Self {
        Self(Some(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    pub fn wait_for(&mut self, condition: impl Fn() -> bool) {
        while !condition() {
            assert_eq!(self.0.as_mut().unwrap().try_wait().unwrap(), None, "the run has ended");
            thread::sleep(Duration::from_micros(200));
        }
    }

    pub fn send(&self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.0.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Sends a signal, and waits for the [`end`](Self::end).
    pub fn signal(self, name: &str) -> (Option<i32>, String) {
        self.send(name);
        self.end()
    }

    /// Sends a signal again and again, until the [`end`](Self::end).
    pub fn insist(mut self, name: &str) -> (Option<i32>, String) {
        while self.0.as_mut().unwrap().try_wait().unwrap().is_none() {
            self.send(name);
            thread::sleep(Duration::from_millis(100));
        }
        self.end()
    }

    /// Its exit status and its last words.
    pub fn end(mut self) -> (Option<i32>, String) {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }
}

impl Drop for Endless {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}

/// A command under which no file may grow past so many blocks of 512 bytes.
pub fn with_file_limit(mote: &Command, blocks: u32) -> Command {
    let mut limited = Command::new("sh");
    limited
        .args(["-c", &format!("ulimit -f {blocks} && exec \"$@\""), "sh"])
        .arg(mote.get_program())
        .args(mote.get_args())
        .envs(mote.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .current_dir(mote.get_current_dir().unwrap());
    limited
}

pub fn make_pipe(scratch: &Scratch, name: &str) -> PathBuf {
    assert!(Command::new("mkfifo").arg(scratch.path(name)).status().unwrap().success());
    scratch.path(name)
}
