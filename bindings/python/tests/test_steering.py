"""Changing the stars of an N-body run, stopping at its events, and saving it."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mote
from support import ROOT, assert_close

ORIGIN = [0, 0, 0]

# Stars 1 and 2 fall together from rest, and come within 0.3 at that time.
FALLING = ([1e-9, 1, 3], [[0, 900, 0], ORIGIN, [1, 0, 0]], [ORIGIN] * 3)
CONTACT = (np.sqrt(0.21) + np.arccos(np.sqrt(0.3))) / np.sqrt(8)


def energy(particles):
    mass, position, velocity = particles
    return mass @ ((velocity**2).sum(axis=1) + mote.gravity(mass, position).pot) / 2


def assert_same(found, wanted):
    np.testing.assert_array_equal(np.column_stack(found), np.column_stack(wanted))


def test_sudden_mass_loss_gives_the_orbit_of_theory():
    run = mote.NBody([0.5, 0.5], [[0.5, 0, 0], [-0.5, 0, 0]], [[0, 0.5, 0], [0, -0.5, 0]], eta=0.02)
    run.advance(1)
    run.change(1, mass=0.25)
    run.advance(5)
    (binary,) = run.binaries()
    assert_close([binary["semi_major_axis"], binary["eccentricity"]], [1.5, 1 / 3], 1e-7)
    assert run.energy_error() < 1e-7


def test_ids_time_steps_and_energy_carry_over_every_change(device):
    run = mote.NBody(*mote.plummer(16, seed=3), eta=0.05)
    run.advance(0.05)
    steps = run.particle_steps
    run.remove([15, 0])
    assert run.add([0.1, 0], [[3, 0, 0], [0, 3, 0]], [[0, 0.5, 0], ORIGIN]).tolist() == [16, 17]
    run.remove(17)
    assert run.add([0.2], [[0, 0, 4]], [ORIGIN]).tolist() == [18]
    run.change([16, 2], velocity=[[0, 9, 0], [1, 0, 0]], mass=0.05)
    run.change(3, position=[0, -5, 0])
    assert (run.time, run.particle_steps, run.ids.tolist()) == (0.05, steps, [*range(1, 15), 16, 18])
    mass, position, velocity = changed = run.particles
    assert_close(mass[[0, 1, 14, 15]], [1 / 16, 0.05, 0.05, 0.2], 1e-15)
    assert_close([position[2], velocity[1], velocity[14]], [[0, -5, 0], [1, 0, 0], [0, 9, 0]], 1e-15)

    end = run.advance(0.1)
    assert_close(end.position, mote.NBody(*changed, eta=0.05).advance(0.05).position, 1e-10)
    assert run.diagnostics()["removed_energy"] == pytest.approx(-0.25 - energy(end), abs=1e-6)
    assert energy(end) > 1
    assert 0 < run.cluster_energy_error() < 1e-6


def test_steering_does_not_wipe_out_the_error_so_far():
    run = mote.NBody(*mote.plummer(16), order=2, step=0.01, softening=0.1)
    run.advance(0.5)
    error = run.energy_error()
    run.change(0, velocity=[5, 0, 0])
    assert run.energy_error() == pytest.approx(error, rel=1e-6)
    assert error > 1e-7


def test_a_run_that_starts_empty_takes_its_scale_from_the_stars_that_come():
    run = mote.NBody([], [], [])
    assert run.add(*mote.plummer(16)).tolist() == list(range(16))
    run.advance(0.2)
    assert 0 < run.cluster_energy_error() < 1e-4


@pytest.mark.parametrize(
    ("edit", "error", "message"),
    [
        (lambda run: run.remove(0), ValueError, "no body has the id 0"),
        (lambda run: run.remove([1, 1]), ValueError, "more than once"),
        (lambda run: run.remove([True, False]), TypeError, "integers"),
        (lambda run: run.change(mass=[1, 2]), ValueError, r"shape \(3,\)"),
        (lambda run: run.change(2, mass=-1), ValueError, "body 2 .* mass of -1"),
        (lambda run: run.change(2, radii=np.inf), ValueError, "body 2 .* radius"),
        (lambda run: run.change(3, velocity=[0, np.nan, 0]), ValueError, "body 3 .* not finite"),
        (lambda run: run.change([1, 3], position=ORIGIN), ValueError, "bodies [13] and [13]"),
        (lambda run: run.advance(1, stop_at="merger"), ValueError, "choose from collision"),
    ],
)
def test_a_change_that_is_refused_changes_nothing(edit, error, message):
    run, twin = (mote.NBody(*mote.plummer(4), deterministic=True) for _ in range(2))
    for each in (run, twin):
        each.remove(0)
        each.advance(0.1)
    with pytest.raises(error, match=message):
        edit(run)
    assert_same(run.advance(0.2), twin.advance(0.2))


def test_a_run_stops_at_a_collision_and_goes_on():
    run = mote.NBody(*FALLING, radii=[0, 0.1, 0.2])
    assert run.advance(1e3, stop_at=["collision", "exchange"]).mass.tolist() == [1e-9, 4]
    (event,) = run.stopped_by
    assert event == (pytest.approx(CONTACT, rel=1e-3), "collision", 2, 1, None, pytest.approx(-3, rel=1e-5))
    assert event.time <= run.time < 1e3
    assert (run.ids.tolist(), run.radii[1]) == ([0, 2], pytest.approx(np.cbrt(0.009)))
    run.advance(1e3, stop_at="collision")
    assert (run.time, run.stopped_by, len(run.events)) == (1e3, (), 1)
    assert run.energy_error() < 1e-6


@pytest.mark.parametrize("steer", [lambda run: None, lambda run: run.remove(0), lambda run: run.advance(0)])
def test_a_collision_just_before_the_end_of_a_call_is_reported_once(steer):
    run = mote.NBody(*FALLING)
    run.change([1, 2], radii=0.15)
    run.advance(1.002 * CONTACT, stop_at="collision")
    assert len(run.stopped_by) == len(run.events) == 1
    steer(run)
    run.advance(2, stop_at="collision")
    assert [event.kind for event in run.events] == ["collision"]
    assert run.energy_error() < 1e-6


def test_a_run_stops_at_an_exchange_and_then_at_the_escape():
    # A heavy star falls into a binary of light ones.
    run = mote.NBody(
        [0.1, 0.1, 1],
        [[0.5, 0, 0], [-0.5, 0, 0], [0, 12, 0.5]],
        [[0, 0.2236, 0], [0, -0.2236, 0], [0.1, -0.44, 0]],
    )
    run.advance(1e3, stop_at="exchange")
    (exchange,) = run.stopped_by
    assert (exchange.other, exchange.former) == (2, 1 - exchange.star)
    run.advance(1e4, stop_at="escape")
    assert [event[1:3] for event in run.stopped_by] == [("escape", exchange.former)]
    assert run.escapers().tolist() == [exchange.former]
    assert run.binaries()["hierarchy"].tolist() == [f"({exchange.star} 2)"]


def test_a_saved_run_goes_on_bit_for_bit(device):
    galaxy = {"field": ["point-mass:mass=1e4"], "centre_position": [100, 0, 0], "centre_velocity": [0, 10, 0]}
    run = mote.NBody(
        *mote.plummer(20, binaries=0.3, a_min=1e-3, a_max=1e-2),
        radii=1e-9,
        **galaxy,
        order=6,
        slow_down=False,
        deterministic=True,
    )
    run.advance(-0.01)
    run.remove(11)
    run.advance(-0.02)
    run.save("run.bin")
    loaded = mote.NBody.load("run.bin")
    for each in (run, loaded):
        assert each.time == -0.02
        each.advance(-0.03)
        assert each.add([0.01], [[102, 0, 0]], [[0, 10, 0]]).tolist() == [20]
        each.advance(-0.02)
    assert_same(loaded.particles, run.particles)
    assert loaded.diagnostics() == run.diagnostics()
    assert loaded.radii.tolist() == [1e-9] * 19 + [0]


def test_a_saved_run_keeps_its_events_and_other_files_are_refused(command):
    run = mote.NBody(*FALLING, radii=0.15)
    run.advance(1)
    run.save("run.bin")
    assert mote.NBody.load("run.bin").events == run.events != []
    Path("cut.bin").write_bytes(Path("run.bin").read_bytes()[:-1])
    command("nbody", ROOT / "examples/pythagorean.csv", "--until", 0, "-o", "folder")
    for path, message in [("cut.bin", "damaged"), ("folder/checkpoint.bin", "mote nbody")]:
        with pytest.raises(OSError, match=f"{message}.*that `save` has written"):
            mote.NBody.load(path)
    with pytest.raises(FileNotFoundError):
        mote.NBody.load("missing.bin")


def test_the_example_loses_mass_and_its_kicked_remnants(monkeypatch):
    monkeypatch.setenv("MOTE_DEVICE", "cpu")
    example = [
        ROOT / "examples/stellar_evolution.py",
        "-n",
        "24",
        "--lightest",
        "4",
        "--until",
        "16",
        "--step",
        "2",
    ]
    rows = np.genfromtxt(
        io.BytesIO(subprocess.check_output([sys.executable, "-W", "error", *example])), names=True
    )
    assert rows["time"][-1] == 16
    assert rows["supernovae"].sum() >= 24 - rows["stars"][-1] > 0
    assert (np.diff(rows["mass"]) < 0).all()
    assert rows["error"].max() < 1e-4
