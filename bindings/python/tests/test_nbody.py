import numpy as np
import pandas as pd
import pytest

import mote
from support import PYTHAGOREAN, assert_close, cluster, in_parsecs

PLANET = ([1, 0], [[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 1, 0]])


@pytest.mark.parametrize("options", [{"eta": 0.02}, {"order": 8}, {"order": 2, "step": 0.001}])
def test_a_planet_keeps_to_its_circle(options):
    run = mote.NBody(*PLANET, **options)
    for time in (0, 1, 2.5):
        assert_close(run.advance(time).position[1], [np.cos(time), np.sin(time), 0], 1e-5)
        assert run.time == time


def test_a_run_is_that_of_the_command_whatever_times_are_asked_for(device, command):
    np.savetxt("bodies.txt", np.column_stack(cluster(32)))
    report = command(
        "nbody", "bodies.txt", "--until", 0.5, "--softening", 0.01, "--deterministic", "-o", "run"
    )
    run = mote.NBody(*mote.read_particles("bodies.txt"), softening=0.01, deterministic=True)
    run.advance(0.123)
    np.testing.assert_array_equal(np.column_stack(run.advance(0.5)), np.loadtxt("run/final.txt"))
    assert (run.block_steps, run.particle_steps) == (report["block_steps"], report["particle_steps"])
    assert run.energy_error() == report["energy_error"] > 0


def test_auto_takes_the_cpu_for_few_bodies_without_a_warning():
    assert mote.NBody(*PLANET, device="auto").advance(0).mass.tolist() == [1, 0]


def test_time_runs_in_both_directions():
    run = mote.NBody(*PLANET, eta=0.02)
    steps = []
    for time in (-1, 2, 0.3, -0.7, 0.1):
        _, position, velocity = run.advance(time)
        assert_close(position[1], [np.cos(time), np.sin(time), 0], 1e-6)
        assert_close(velocity[1], [-np.sin(time), np.cos(time), 0], 1e-6)
        assert run.time == time
        steps.append(run.block_steps)
    assert steps == sorted(steps)


@pytest.mark.parametrize("time", [np.nan, np.inf, -1e61])
def test_a_time_out_of_range_is_refused(time):
    with pytest.raises(ValueError, match="the time is"):
        mote.NBody(*PLANET).advance(time)


def test_a_collision_names_the_bodies():
    with pytest.raises(ArithmeticError, match=r"body \d needs a step too short"):
        mote.NBody([1, 1], [[0, 0, 0], [1, 0, 0]], np.zeros((2, 3)), regularisation=False).advance(2)


def test_a_step_leaves_no_room_for_eta():
    with pytest.raises(ValueError, match="eta or step"):
        mote.NBody(*PLANET, order=2, eta=0.1, step=0.1)


def test_times_with_units_are_refused():
    with pytest.raises(TypeError, match="step is in pc"):
        mote.NBody(*PLANET, order=2, step=in_parsecs(0.1))
    with pytest.raises(TypeError, match="until is in pc"):
        mote.NBody(*PLANET).advance(in_parsecs(1))


def test_units_that_do_not_fit_g_get_a_warning():
    binary = ([1, 1], [[0, 0, 0], [1, 0, 0]], [[0, -0.046, 0], [0, 0.046, 0]])
    with pytest.warns(RuntimeWarning, match="Are the units right"):
        mote.NBody(*binary)
    mote.NBody(*binary, G=0.0043)


def test_a_large_energy_error_gets_one_warning_unasked():
    run = mote.NBody(*mote.read_particles(PYTHAGOREAN), order=2, step=0.01)
    with pytest.warns(RuntimeWarning, match="the energy is off by") as caught:
        run.advance(3)
    run.advance(4)
    assert len(caught) == 1
    assert run.energy_error() > 1e-3


def test_tight_pairs_get_the_commands_warnings():
    tight = ([0.5, 0.5, 1], [[0, 0, 0], [1e-6, 0, 0], [0, 4, 0]], [[0, 500, 0], [0, -500, 0], [0.6, 0, 0]])
    with pytest.warns(RuntimeWarning) as caught:
        mote.NBody(*tight, softening=1e-4)
    assert "unbinds 1 of the 1 hard pairs" in str(caught[0].message)
    # The suite turns warnings into errors, which ends a call that would take for ever.
    with pytest.raises(RuntimeWarning, match=r"bodies 0 and 1 .* regularises"):
        mote.NBody(*tight, regularisation=False).advance(1)


def test_diagnostics_and_binaries_are_those_of_the_command(command):
    stars = mote.plummer(24, seed=2, binaries=0.25)
    np.savetxt("bodies.txt", np.column_stack(stars))
    galaxy = ["--field", "point-mass:mass=1e4", "--position", "100,0,0", "--velocity", "0,10,0"]
    report = command("nbody", "bodies.txt", "--until", 0.01, *galaxy, "--deterministic", "-o", "run")
    run = mote.NBody(
        *stars, field=galaxy[1], centre_position=[100, 0, 0], centre_velocity=[0, 10, 0], deterministic=True
    )
    run.advance(0.01)
    assert run.diagnostics() == pd.read_csv("run/diagnostics.csv").iloc[-1].to_dict()
    assert (run.cluster_energy, run.cluster_energy_error()) == (
        report["cluster_energy"],
        report["cluster_energy_error"],
    )
    listed = pd.read_csv("run/binaries.csv").query("time > 0").drop(columns="time")
    assert run.binaries().dtype.names == tuple(listed.columns)
    assert run.binaries().tolist() == list(listed.itertuples(index=False))
    assert {"(0 1)", "(2 3)", "(4 5)"} <= set(run.binaries()["hierarchy"])


def test_what_does_not_exist_is_nan_or_empty():
    run = mote.NBody([], [], [])
    assert np.isnan(run.diagnostics()["r50"])
    assert (len(run.binaries()), len(run.escapers()), run.events, run.energy_error()) == (0, 0, [], 0)


def test_the_neighbour_scheme_follows_direct_sums_and_is_saved(device):
    options = {"softening": 0.01, "deterministic": True}
    if device == "cpu":
        with pytest.raises(ValueError, match="needs a GPU"):
            mote.NBody(*cluster(200), neighbour_scheme=True, **options)
        return
    direct = mote.NBody(*cluster(200), neighbour_scheme=False, **options).advance(0.2)
    run = mote.NBody(*cluster(200), neighbour_scheme=True, tree_error=1e-5, **options)
    run.advance(0.11)
    run.save("run.bin")
    found = run.advance(0.2)
    assert 0 < np.abs(found.position - direct.position).max() < 1e-4
    np.testing.assert_array_equal(mote.NBody.load("run.bin").advance(0.2).position, found.position)


@pytest.mark.parametrize("name", ["neighbour_scheme", "regularisation", "slow_down"])
def test_a_word_is_no_switch(name):
    with pytest.raises(TypeError, match=f"{name} is 'off', and must be True or False"):
        mote.NBody(*cluster(8), **{name: "off"})
