import numpy as np
import pytest

import mote


def test_the_default_is_random123s_first_known_answer(device):
    assert mote.random(4).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def test_numpys_own_philox_agrees(device):
    np.testing.assert_array_equal(mote.random(99, seed=7, like="numpy"), np.random.Philox(7).random_raw(99))
    uniforms = np.random.Generator(np.random.Philox(7)).random((9, 11))
    np.testing.assert_array_equal(mote.random((9, 11), "uniform", seed=7, like="numpy"), uniforms)
    # NumPy counts up before its first block.
    words = np.random.Philox(key=[3, 4], counter=[5, 6, 7, 8]).random_raw(9)
    np.testing.assert_array_equal(
        mote.random(9, generator="philox4x64", key=[3, 4], counter=[6, 6, 7, 8]), words
    )


@pytest.mark.parametrize("generator", ["philox4x32", "threefry2x64-13"])
@pytest.mark.parametrize(
    "distribution", ["words", "u32", "u64", "uniform", "uniform-f32", "normal", "normal-f32"]
)
def test_values_are_those_of_the_command(command, generator, distribution):
    options = {"seed": 2**40 + 3, "offset": 5, "generator": generator, "distribution": distribution}
    command(
        "random", "--count", 37, "-o", "values.npy", *(f"--{name}={value}" for name, value in options.items())
    )
    np.testing.assert_array_equal(mote.random(37, **options), np.load("values.npy"), strict=True)


def test_a_long_fill_goes_on_across_its_pieces():
    np.testing.assert_array_equal(mote.random(2**24 + 5)[-10:], mote.random(10, offset=2**24 - 5))


def test_out_sets_the_width_and_may_have_gaps():
    table = np.zeros((6, 8), np.float32)
    out = table.T[::2]
    assert mote.random(distribution="normal", out=out) is out
    np.testing.assert_array_equal(out, mote.random((4, 6), "normal-f32"))
    assert not table[:, 1::2].any()


def test_shapes_may_be_empty():
    assert (mote.random(()).shape, mote.random((0, 3)).shape) == ((), (0, 3))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, ValueError, "size or out"),
        ({"size": 1, "distribution": "gamma"}, ValueError, "choose from words"),
        ({"size": 1, "generator": "mersenne"}, ValueError, "philox4x32"),
        ({"size": 1, "seed": -1}, ValueError, "seed is -1"),
        ({"size": 1, "seed": 2**32, "generator": "philox2x32"}, ValueError, "32-bit key"),
        ({"size": 1, "key": [1]}, ValueError, "2 words"),
        ({"size": 2, "offset": 2**64 - 1}, ValueError, "reach past"),
        ({"size": 1, "like": "numpy", "distribution": "normal"}, ValueError, "not its normal"),
        ({"out": np.zeros(3)}, TypeError, "must be uint32, not float64"),
        ({"out": np.zeros(3, ">u4")}, TypeError, "must be uint32"),
        ({"out": np.broadcast_to(np.uint32(0), 3)}, ValueError, "read-only"),
    ],
)
def test_bad_input_is_named(options, error, message):
    with pytest.raises(error, match=message):
        mote.random(**options)
