import numpy as np
import pytest

import mote
from support import assert_close, cluster, in_parsecs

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


def test_time_does_not_run_backwards():
    run = mote.NBody(*PLANET)
    run.advance(2)
    with pytest.raises(ValueError, match="wanted at t = 1"):
        run.advance(1)


def test_a_collision_names_the_bodies():
    with pytest.raises(ArithmeticError, match=r"body \d needs a step too short"):
        mote.NBody([1, 1], [[0, 0, 0], [1, 0, 0]], np.zeros((2, 3))).advance(2)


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
