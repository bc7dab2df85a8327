import copy
import pickle

import numpy as np
import pytest

import mote
from support import PYTHAGOREAN, SOLUTION


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_run_refuses_to_be_copied_and_goes_on(duplicate):
    orbits = mote.NBody(*mote.read_particles(PYTHAGOREAN))
    dynamics = mote.MD(mote.read_run_input(SOLUTION))
    for run in (orbits, dynamics):
        with pytest.raises(TypeError, match=f"{type(run).__name__} cannot be copied or pickled"):
            duplicate(run)
        run.advance(1)
    assert (orbits.time, dynamics.steps) == (1, 1)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_of_a_system_changes_alone(duplicate):
    system, original = mote.read_run_input(SOLUTION), mote.read_run_input(SOLUTION)
    twin = duplicate(system)
    assert mote.energy(twin, deterministic=True).energies == mote.energy(system, deterministic=True).energies
    for name in ("positions", "velocities", "box"):
        getattr(twin, name)[...] = 0
        np.testing.assert_array_equal(getattr(system, name), getattr(original, name))


def test_a_system_says_what_to_pickle_in_its_place():
    with pytest.raises(TypeError, match="its file's path"):
        pickle.dumps(mote.read_run_input(SOLUTION))


def test_a_copy_of_nonbonded_forces_leaves_the_first_right():
    near, far = [[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [3, 0, 0]]
    first = mote.Nonbonded(near, [9, 9, 9], cutoff=2, sigma=1, epsilon=1)
    assert not copy.copy(first).forces(far).any()
    assert first.forces(near)[1, 0] == pytest.approx(24, rel=1e-5)
