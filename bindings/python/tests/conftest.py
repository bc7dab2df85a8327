import json
import os
import subprocess

import pytest

from support import LIBRARIES, MOTE

# As in the Rust suite, MOTE_DEVICE=gpu moves the tests to a card.
DEVICES = [os.environ["MOTE_DEVICE"]] if "MOTE_DEVICE" in os.environ else ["cpu", "emulator"]


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    monkeypatch.setenv("MOTE_DEVICE", DEVICES[0])
    monkeypatch.setenv("MOTE_CACHE_DIR", str(tmp_path / ".cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=DEVICES)
def device(request, monkeypatch):
    monkeypatch.setenv("MOTE_DEVICE", request.param)
    return request.param


@pytest.fixture(
    params=[
        "foreign",
        pytest.param("cupy", marks=pytest.mark.card),
        pytest.param("torch", marks=pytest.mark.card),
    ]
)
def library(request, monkeypatch):
    """A library whose arrays are in the memory of the default device."""
    chosen = LIBRARIES[request.param]()
    monkeypatch.setenv("MOTE_DEVICE", chosen.device)
    return chosen


@pytest.fixture
def command():
    def report_of(*arguments):
        return json.loads(subprocess.check_output([MOTE, "--json", *map(str, arguments)]))

    return report_of
