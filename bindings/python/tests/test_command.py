"""The installed `mote` command, in an empty folder."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mote
from support import MOTE, PYTHAGOREAN, SOLUTION


def test_the_tour_passes():
    table = subprocess.check_output([MOTE], text=True)
    assert all(family in table for family in ("gravity", "nonbonded", "random", " ok "))
    assert "FAILED" not in table


def test_real_inputs_run(command):
    assert command("gravity", PYTHAGOREAN)["potential"] == pytest.approx(-(12 / 5 + 15 / 4 + 20 / 3))
    assert command("md", SOLUTION, "--steps", 10, "-o", "run")["finished"]
    assert Path("run/final.gro").exists()


def test_the_module_is_the_same_program():
    assert (
        subprocess.check_output([sys.executable, "-m", "mote", "-V"], text=True)
        == f"mote {mote.__version__}\n"
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["gravity", "missing"], 1, "error: missing"),
        (["gravity", b"\xff"], 1, "error: "),
        (["--bad"], 2, "Usage: mote"),
    ],
)
def test_failures_keep_their_exit_status(arguments, status, message):
    ended = subprocess.run([MOTE, *arguments], capture_output=True, text=True, check=False)
    assert (ended.returncode, message in ended.stderr) == (status, True)


def started(*arguments):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipe = subprocess.PIPE
    return subprocess.Popen([MOTE, *arguments], stdout=pipe, stderr=pipe, preexec_fn=as_in_a_terminal)


def test_a_closed_pipe_ends_it_quietly():
    with started("random", "--format", "raw") as process:
        assert process.stdout.read(4) == (0x6627E8D5).to_bytes(4, "little")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_ctrl_c_ends_it():
    with started("random", "--format", "raw") as process:
        process.stdout.read(4)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


def test_ctrl_c_leaves_a_long_run_to_be_resumed():
    with started("md", SOLUTION, "--steps", "-1", "-o", "run") as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert b"--resume" in errors
    assert b"Traceback" not in errors
    assert Path("run/checkpoint.bin").exists()
