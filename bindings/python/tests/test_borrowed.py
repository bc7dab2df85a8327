"""Arrays that kernels use where they are: on the emulator, and with `-m card` CuPy's and PyTorch's."""

import weakref

import numpy as np
import pytest

import foreign
import mote
from support import FIELDS, assert_close, cluster, direct_sum, liquid


def assert_bits_of_the_command(library, command, bodies, **options):
    """The command checks and orders bodies on the host. NumPy's arrays take the borrowed ones' way."""
    np.save("bodies.npy", np.column_stack(bodies))
    flags = [f"--{name}={value}" for name, value in options.items()]
    command("gravity", "bodies.npy", *flags, "--deterministic", "-o", "fields.npz")
    borrowed = mote.gravity(*map(library.put, bodies), deterministic=True, **options)
    sent = mote.gravity(*bodies, deterministic=True, **options)
    with np.load("fields.npz") as wanted:
        for name in FIELDS:
            if name in wanted:
                np.testing.assert_array_equal(library.get(getattr(borrowed, name)), wanted[name], strict=True)
                np.testing.assert_array_equal(getattr(sent, name), wanted[name], strict=True)
            else:
                assert getattr(borrowed, name) is getattr(sent, name) is None


@pytest.mark.parametrize("precision", ["single", "double-single", "double"])
@pytest.mark.parametrize("order", [2, 4, 6, 8])
def test_gravity_has_the_bits_of_the_command(library, command, order, precision):
    assert_bits_of_the_command(library, command, cluster(300), order=order, precision=precision, G=3)


@pytest.mark.parametrize(
    "mass",
    [
        [],
        [2.0],
        np.zeros(5),
        np.ones(129),
        10.0 ** np.arange(-300, 50, 5),
        cluster(9000)[0] * (np.arange(9000) % 29 == 0),
    ],
    ids=["none", "one", "massless", "equal", "every class", "more than the threads"],
)
def test_so_it_has_for_any_masses(library, command, mass):
    assert_bits_of_the_command(library, command, (mass, *cluster(len(mass))[1:]), precision="single")


def test_gravity_reads_and_fills_columns_of_float32_tables(library):
    rows = np.column_stack(cluster(400)).astype(np.float32)
    table, results = library.put(rows), library.put(np.zeros((8, 400), np.float32)).T
    out = mote.Fields(pot=results[:, 0], acc=results[:, 1:4], jerk=results[:, 4:7])
    assert mote.gravity(table[:, 0], table[:, 1:4], table[:, 4:], softening=0.1, out=out) is out
    wanted = direct_sum(rows[:, 0].astype(float), rows[:, 1:4].astype(float), rows[:, 4:].astype(float), 0.1)
    assert_close(library.get(results), np.column_stack([*wanted, np.zeros(400)]), 1e-7)


@pytest.mark.parametrize(
    ("array", "place", "value"),
    [
        (0, 150, -1),
        (0, 7, np.nan),
        (1, (199, 2), np.inf),
        (2, (0, 1), np.nan),
        (1, 3, 1e61),
        (1, [20, 170], 1),
    ],
)
def test_gravity_refuses_bodies_in_the_words_of_the_cpu(library, array, place, value):
    bodies = cluster(200)
    bodies[array][place] = value
    with pytest.raises(ValueError, match="counted from 0") as on_the_host:
        mote.gravity(*bodies, order=6, device="cpu")
    with pytest.raises(ValueError, match="counted from 0") as borrowed:
        mote.gravity(*map(library.put, bodies), order=6)
    assert str(borrowed.value) == str(on_the_host.value)


def test_gravity_refuses_arrays_that_it_cannot_use(library):
    mass, position, _ = map(library.put, cluster(4))
    table, narrow = library.put(np.zeros((4, 4))), library.put(np.zeros((4, 3), np.float32))
    rows = library.broadcast(library.put(np.zeros(3)), (4, 3))
    for changes, error, message in [
        ({"position": position.T}, ValueError, r"position must have shape \(4, 3\), not \(3, 4\)"),
        ({"mass": library.put([1, 2, 3, 4])}, TypeError, "mass must be float32 or float64, not int64"),
        ({"mass": library.put(np.ones(4, np.float16))}, TypeError, "mass must hold real numbers of 32 or 64"),
        ({"out": mote.Fields(table, table[:, 0])}, ValueError, r"out.acc must have shape \(4, 3\)"),
        ({"out": mote.Fields(table[:, :3], table[:, 2])}, ValueError, "out.pot and out.acc overlap"),
        ({"out": mote.Fields(rows, table[:, 0])}, ValueError, "out.acc has elements that may share"),
        (
            {"out": mote.Fields(narrow, table[:, 0]), "G": 1e50},
            ValueError,
            "body 0 .* too large for a float32",
        ),
    ]:
        with pytest.raises(error, match=message):
            mote.gravity(**{"mass": mass, "position": position} | changes)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nonbonded_has_the_bits_of_the_numpy_path(library, dtype):
    start, options = liquid()
    options |= {"box": [[2.4, 0, 0], [0.8, 2.4, 0], [-0.8, 0.8, 2.4]], "deterministic": True}
    on_the_host = mote.Nonbonded(start, **options)
    borrowed = mote.Nonbonded(library.put(start), **options | {"types": library.put(options["types"])})
    for positions in (start.astype(dtype), (liquid(seed=2)[0] + np.array([30, -20, -10])).astype(dtype)):
        given, wanted = library.put(positions.T).T, on_the_host.evaluate(positions)
        found = borrowed.evaluate(given)
        assert (found.energies, found.virial.tolist()) == (wanted.energies, wanted.virial.tolist())
        np.testing.assert_array_equal(library.get(found.forces), wanted.forces, strict=True)
        out = library.put(np.zeros((len(start), 4), dtype))[:, 1:]
        assert borrowed.forces(given, out=out) is out
        np.testing.assert_array_equal(library.get(out), on_the_host.forces(positions))


@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "atom 9 .* not finite"), (-1e10, "atom 9 .* away"), (1, "atoms 9 and 200 .* overlap")],
)
def test_nonbonded_names_bad_positions_and_goes_on(library, value, message):
    start, options = liquid()
    pairs, spoiled = mote.Nonbonded(start, **options), start.copy()
    spoiled[[9, 200]] = value
    with pytest.raises(ValueError, match=message):
        pairs.forces(library.put(spoiled))
    assert_close(
        library.get(pairs.forces(library.put(start))), mote.Nonbonded(start, **options).forces(start), 1e-5
    )


@pytest.mark.parametrize(
    "view",
    [
        (),
        (0,),
        (0, 0, slice(1, None)),
        (..., 3),
        (..., slice(2, 5)),
        (slice(0),),
        (slice(None), 1, slice(None, None, 2)),
    ],
    ids=["whole", "part", "unaligned", "column", "gaps", "empty", "two strides"],
)
@pytest.mark.parametrize(
    ("distribution", "dtype"), [("normal", "f4"), ("uniform", "f8"), ("u32", "u4"), ("u64", "u8")]
)
def test_a_random_fill_touches_exactly_its_elements(library, distribution, dtype, view):
    wanted = np.zeros((5, 7, 101), dtype)
    whole = library.put(wanted)
    mote.random(distribution=distribution, seed=3, offset=1, out=whole[view])
    mote.random(distribution=distribution, seed=3, offset=1, out=wanted[view], device="cpu")
    np.testing.assert_array_equal(library.get(whole), wanted)


def test_a_random_fill_refuses_three_strides(library):
    with pytest.raises(ValueError, match="at most two axes"):
        mote.random(distribution="normal", out=library.put(np.zeros((3, 3, 3)))[:2, :2, :2])


@pytest.mark.parametrize("kind", [foreign.Array, foreign.OldArray])
def test_strides_may_be_negative_and_the_loan_ends(kind):
    mass, position, velocity = cluster(30)
    found = mote.gravity(kind(mass[::-1]), kind(position[::-1, ::-1]), device="emulator")
    assert_close(found.acc.values[::-1, ::-1], direct_sum(mass, position, velocity)[1], 1e-13)
    watcher = weakref.ref(mass)
    del mass
    assert watcher() is None


def test_a_read_only_output_is_refused():
    values = np.zeros(4)
    values.setflags(write=False)
    # Before version 2.1 NumPy has no way to say so, and does not lend the array.
    with pytest.raises((ValueError, BufferError), match=r"read-?only"):
        mote.random(distribution="normal", out=foreign.Array(values), device="emulator")


def test_the_cpu_takes_another_librarys_host_arrays():
    bodies = cluster(30)
    found = mote.gravity(*map(foreign.Array, bodies), device="cpu")
    assert_close(found.jerk, direct_sum(*bodies)[2], 1e-13)
