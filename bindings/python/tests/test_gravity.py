import numpy as np
import pytest

import mote
from support import FIELDS, PYTHAGOREAN, assert_close, cluster, direct_sum, in_parsecs


@pytest.mark.parametrize(
    ("precision", "tolerance"), [("double", 1e-13), ("double-single", 1e-6), ("single", 1e-4)]
)
def test_fields_match_a_plain_loop(device, precision, tolerance):
    bodies = cluster(300)
    fields = mote.gravity(*bodies, precision=precision, softening=0.01, G=2)
    for name, wanted in zip(FIELDS, direct_sum(*bodies, softening=0.01)):
        assert_close(getattr(fields, name), 2 * wanted, tolerance)
    assert fields.snap is None


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-13), ("double-single", 1e-6)])
def test_a_job_in_several_strips_misses_no_pair(precision, tolerance, deterministic):
    bodies = cluster(2500)
    bodies[0][:1500] = 0
    bodies[0][::2] = 1e-3
    fields = mote.gravity(*bodies, precision=precision, deterministic=deterministic, device="emulator")
    for name, wanted in zip(FIELDS, direct_sum(*bodies)):
        assert_close(getattr(fields, name), wanted, tolerance)


def test_a_circular_orbit_has_its_derivatives(device):
    fields = mote.gravity([1, 0], [[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 1, 0]], order=8)
    found = [fields.acc[1], fields.jerk[1], fields.snap[1], fields.crackle[1]]
    assert_close(found, [[-1, 0, 0], [0, -1, 0], [1, 0, 0], [0, 1, 0]], 1e-14)


@pytest.mark.parametrize("order", [2, 4, 6, 8])
def test_results_are_those_of_the_command(device, command, order):
    np.savetxt("bodies.txt", np.column_stack(cluster(1500 if order == 2 else 200)))
    command("gravity", "bodies.txt", "--order", order, "--deterministic", "-o", "fields.npz")
    fields = mote.gravity(*mote.read_particles("bodies.txt"), order=order, deterministic=True)
    with np.load("fields.npz") as written:
        assert set(written) == {name for name in FIELDS if getattr(fields, name) is not None}
        for name in written:
            np.testing.assert_array_equal(getattr(fields, name), written[name])


@pytest.mark.parametrize(
    "disguise",
    [
        lambda array: array.tolist(),
        lambda array: array.astype(np.float32),
        lambda array: array.astype(">f8"),
        lambda array: np.asfortranarray(array),
        lambda array: array[::-1].copy()[::-1],
        lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
        lambda array: np.frombuffer(b"?" + array.tobytes(), offset=1).reshape(array.shape),
    ],
    ids=["list", "float32", "big-endian", "fortran", "reversed", "gaps", "unaligned"],
)
def test_any_form_of_the_same_numbers_gives_the_same_bits(device, disguise):
    bodies = [array.astype(np.float32).astype(np.float64) for array in cluster(50)]
    found = mote.gravity(*map(disguise, bodies), deterministic=True)
    np.testing.assert_array_equal(found.jerk, mote.gravity(*bodies, deterministic=True).jerk)


def test_without_velocities_the_order_is_two(device):
    mass, position, _ = mote.read_particles(PYTHAGOREAN)
    fields = mote.gravity(mass, position)
    assert fields.jerk is None
    assert mass @ fields.pot / 2 == pytest.approx(-(12 / 5 + 15 / 4 + 20 / 3), rel=1e-14)


def test_no_bodies_have_no_fields(device):
    fields = mote.gravity([], [], [])
    assert (fields.pot.shape, fields.jerk.shape) == ((0,), (0, 3))


def test_out_may_be_columns_of_one_table():
    bodies, table = cluster(40), np.zeros((40, 4), np.float32)
    out = mote.Fields(acc=table[:, 1:], pot=table[:, 0])
    assert mote.gravity(*bodies[:2], out=out) is out
    assert_close(table, np.column_stack(direct_sum(*bodies)[:2]), 1e-7)


TWO = {"mass": [1, 1], "position": [[0, 0, 0], [1, 0, 0]]}


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"position": np.zeros((3, 2))}, ValueError, r"position must have shape \(2, 3\), not \(3, 2\)"),
        ({"position": [[0, 0, 0], [1]]}, ValueError, r"position must have shape \(2, 3\)"),
        ({"mass": [[1], [1]]}, ValueError, r"mass must have shape \(N,\), not \(2, 1\)"),
        ({"velocity": [0, 0, 0]}, ValueError, r"velocity must have shape \(2, 3\), not \(3,\)"),
        ({"mass": [1j, 1]}, TypeError, "mass must hold real numbers"),
        ({"mass": [1, -1]}, ValueError, "body 1 .* has mass -1"),
        ({"position": [[0, 0, 0], [np.nan, 0, 0]]}, ValueError, "body 1 .* has position"),
        ({"position": np.ones((2, 3))}, ValueError, "bodies 0 and 1 .* same position"),
        ({"mass": np.broadcast_to(1.0, 10**10)}, ValueError, "more than the limit"),
        ({"order": 4}, ValueError, "needs velocities"),
        ({"order": 3}, ValueError, "2, 4, 6, 8"),
        ({"precision": "half"}, ValueError, "single, double-single, double"),
        ({"softening": -1}, ValueError, "softening"),
        ({"softening": [1, 1]}, ValueError, "softening must be one number"),
        ({"G": "1"}, TypeError, "G must hold real numbers"),
        ({"mass": np.ma.array([1, 1], mask=[0, 1])}, ValueError, "^mass has masked elements"),
        ({"position": [np.ma.array([0, 0, 0], mask=[0, 1, 0]), [1, 0, 0]]}, ValueError, "masked elements"),
        ({"position": in_parsecs(np.eye(2, 3))}, TypeError, "^position is in pc"),
        ({"position": [[0, 0, 0], in_parsecs([1, 0, 0])]}, TypeError, "^position is in pc"),
        ({"softening": in_parsecs(1, "units")}, TypeError, "^softening is in pc"),
        ({"out": mote.Fields(np.zeros((2, 3)), in_parsecs([0, 0]))}, TypeError, "^out.pot is in pc"),
        ({"device": 0}, ValueError, "auto, gpu, gpu:N, cpu or emulator"),
        ({"device": "tpu"}, ValueError, "auto, gpu, gpu:N, cpu or emulator"),
        ({"device": "gpu:999"}, RuntimeError, "no NVIDIA driver|no GPU 999"),
        ({"out": mote.Fields([], [])}, TypeError, "out.pot must be an array"),
        ({"out": mote.Fields(np.zeros((2, 3), int), np.zeros(2))}, TypeError, "out.acc must be float32 or"),
        ({"out": mote.Fields(*np.zeros((3, 2, 3)))}, ValueError, "exactly pot, acc"),
        ({"G": 1e50, "out": mote.Fields(np.zeros((2, 3), "f4"), np.zeros(2))}, ValueError, "float32"),
    ],
)
def test_bad_input_is_named(changes, error, message):
    with pytest.raises(error, match=message):
        mote.gravity(**TWO | changes)


def test_options_may_be_any_kind_of_number():
    options = {"order": 2.0, "softening": np.array(0), "G": np.float32(2), "deterministic": 1}
    unmasked = {"mass": np.ma.array(TWO["mass"])}
    assert (mote.gravity(**TWO | unmasked | options).pot == 2 * mote.gravity(**TWO).pot).all()


def test_bad_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        mote.read_particles("missing")
    (tmp_path / "short").write_text("1 0 0 0 0 0 0\n1 2\n")
    with pytest.raises(OSError, match=r"short.*line 2"):
        mote.read_particles("short")
