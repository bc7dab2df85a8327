"""What only a card can show. Each call comes behind a slow kernel on a stream that waits for no other."""

import numpy as np
import pytest

import mote
from support import cluster, liquid

pytestmark = [pytest.mark.card, pytest.mark.parametrize("library", ["cupy", "torch"], indirect=True)]


def late(library, values):
    """An array that holds NaN until the current stream has got through a slow kernel."""
    source, array = library.put(values), library.put(np.full_like(values, np.nan))
    library.dawdle()
    array[...] = source
    return array


def test_gravity_waits_for_its_input(library):
    mass, position, _ = cluster(5000)
    wanted = mote.gravity(mass, position, deterministic=True)
    with library.side_stream():
        # The second time no kernel is compiled, which would hide a missing wait.
        for _ in range(2):
            found = mote.gravity(library.put(mass), late(library, position), deterministic=True)
            np.testing.assert_array_equal(library.get(found.acc), wanted.acc)


def test_nonbonded_waits_for_its_input(library):
    positions, options = liquid(20)
    wanted = mote.Nonbonded(positions, deterministic=True, **options).forces(positions)
    pairs = mote.Nonbonded(positions, deterministic=True, **options)
    with library.side_stream():
        for _ in range(2):
            np.testing.assert_array_equal(library.get(pairs.forces(late(library, positions))), wanted)


def test_a_fill_comes_after_earlier_writes_and_before_later_reads(library):
    wanted = mote.random(1 << 24, "normal", device="cpu")
    with library.side_stream():
        for _ in range(2):
            out = mote.random(distribution="normal", out=late(library, np.zeros_like(wanted)))
            np.testing.assert_array_equal(library.get(out + 0), wanted)


def test_a_job_in_strips_agrees_with_one_launch(library, command):
    bodies = cluster(400_000)
    np.save("bodies.npy", np.column_stack(bodies))
    command("gravity", "bodies.npy", "--softening", 0.01, "-o", "fields.npz")
    found = mote.gravity(*map(library.put, bodies), softening=0.01)
    with np.load("fields.npz") as wanted:
        np.testing.assert_allclose(library.get(found.pot), wanted["pot"], rtol=1e-12)


def test_auto_follows_the_arrays_and_the_cpu_refuses_them(library):
    mass, position, _ = map(library.put, cluster(10))
    assert type(mote.gravity(mass, position, device="auto").acc) is type(position)
    with pytest.raises(ValueError, match="mass is on gpu:0"):
        mote.gravity(mass, position, device="cpu")
