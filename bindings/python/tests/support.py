"""Inputs, independent answers, and the array libraries behind one face."""

import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np

import foreign

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parents[2]
SOLUTION = ROOT / "examples/solution.tpr"
PYTHAGOREAN = ROOT / "examples/pythagorean.csv"
MOTE = Path(sys.executable).with_name("mote")
FIELDS = ("pot", "acc", "jerk", "snap", "crackle")


def cluster(count, seed=1):
    """Masses over several classes, with some test particles."""
    random = np.random.default_rng(seed)
    mass = 10 ** random.uniform(-3, 0, count) * (np.arange(count) % 11 != 5) / max(count, 1)
    return mass, random.normal(size=(count, 3)) + 5, random.normal(size=(count, 3)) * 0.2


def direct_sum(mass, position, velocity, softening=0.0):
    pot, acc, jerk = np.zeros(len(mass)), np.zeros_like(position), np.zeros_like(position)
    for body in range(len(mass)):
        others = np.arange(len(mass)) != body
        m, r, v = mass[others], position[others] - position[body], velocity[others] - velocity[body]
        square = (r * r).sum(axis=1) + softening**2
        pot[body] = -(m / np.sqrt(square)).sum()
        acc[body] = (m / square**1.5) @ r
        jerk[body] = (m / square**1.5) @ (v - 3 * ((r * v).sum(axis=1) / square)[:, None] * r)
    return pot, acc, jerk


def liquid(side=6, seed=1):
    """A shaken lattice of two kinds of ion, and the arguments of a Nonbonded for it."""
    cells = np.indices((side,) * 3).reshape(3, -1).T
    positions = 0.4 * cells + np.random.default_rng(seed).uniform(-0.04, 0.04, cells.shape)
    types = cells.sum(axis=1) % 2
    return positions, {
        "box": [0.4 * side] * 3,
        "cutoff": 1.0,
        "sigma": [0.30, 0.34],
        "epsilon": [0.6, 1.0],
        "types": types,
        "charges": types - 0.5,
        "coulomb": "reaction-field",
    }


def in_parsecs(values, attribute="unit"):
    """An array that carries a unit, as those of Astropy and unyt do."""
    return np.array(values, float).view(type("Quantity", (np.ndarray,), {attribute: "pc"}))


def assert_close(found, wanted, tolerance):
    """Relative to the largest value."""
    np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance * np.abs(wanted).max())


def python(script, **options):
    """Runs a script in an interpreter of its own, and returns what it printed."""
    prelude = f"import sys; sys.path.append({str(TESTS)!r})\nimport mote, numpy as np, support\n"
    return subprocess.check_output(
        [sys.executable, "-c", prelude + script], text=True, timeout=300, **options
    )


class Foreign:
    device = "emulator"

    def put(self, values):
        return foreign.Array(np.array(values))

    def get(self, array):
        return array.values

    def broadcast(self, array, shape):
        return foreign.Array(np.lib.stride_tricks.as_strided(array.values, shape, (0, *array.values.strides)))


class CuPy:
    device = "gpu"

    def __init__(self):
        self.module = importlib.import_module("cupy")

    def put(self, values):
        return self.module.array(values)

    def get(self, array):
        return array.get()

    def broadcast(self, array, shape):
        return self.module.broadcast_to(array, shape)

    def side_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def dawdle(self):
        """Keeps the current stream busy for a billion cycles."""
        source = (
            'extern "C" __global__ void f() { long long t = clock64(); while (clock64() - t < 1 << 30); }'
        )
        self.module.RawKernel(source, "f")((1,), (1,), ())


class Torch:
    device = "gpu"

    def __init__(self):
        self.module = importlib.import_module("torch")

    def put(self, values):
        return self.module.tensor(np.array(values), device="cuda")

    def get(self, array):
        return array.cpu().numpy()

    def broadcast(self, array, shape):
        return array.expand(shape)

    def side_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def dawdle(self):
        self.module.cuda._sleep(1 << 30)


LIBRARIES = {"foreign": Foreign, "cupy": CuPy, "torch": Torch}
