"""One evaluation of gravity, and the files of bodies."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _host, _native
from ._borrow import borrow_floats, can_borrow, doubles_like
from ._checks import Shape, require_fillable
from ._device import choose
from ._host import Array, Doubles

Order = Literal[2, 4, 6, 8]
Precision = Literal["single", "double-single", "double"]

# In the order of the library's results. An order has one more than half its number.
_FIELDS = ("pot", "acc", "jerk", "snap", "crackle")


class Particles(NamedTuple):
    """Masses (N,), positions (N, 3) and velocities (N, 3), in the order that `gravity` and `NBody` take."""

    mass: Doubles
    position: Doubles
    velocity: Doubles


@dataclass(frozen=True, eq=False)
class Fields:
    """The acceleration (N, 3) and the potential (N,) at each body. Derivatives beyond the order are None."""

    acc: Array
    pot: Array
    jerk: Array | None = None
    snap: Array | None = None
    crackle: Array | None = None


def read_particles(path: str | os.PathLike[str], columns: str | Iterable[str] | None = None) -> Particles:
    """Read a table, CSV, npy, or a snapshot of NBODY6, PeTar, NEMO or Starlab. The contents tell which.

    Args:
        path: The file.
        columns: What each column of a table or npy array holds, whatever its header says: "x,y,z,vx,vy,vz,m",
            or a list of such names. "_" skips a column.
    """
    os.stat(path)  # for FileNotFoundError
    listed = columns if columns is None or isinstance(columns, str) else ",".join(columns)
    return Particles(*_native.read_particles(path, listed))


def gravity(
    mass: ArrayLike,
    position: ArrayLike,
    velocity: ArrayLike | None = None,
    *,
    order: Order | None = None,
    precision: Precision = "double",
    softening: float = 0.0,
    G: float = 1.0,
    deterministic: bool = False,
    device: str | None = None,
    out: Fields | None = None,
) -> Fields:
    """Sum the field of all other bodies at each body, as `mote gravity` does.

    Arrays on a card are read where they are, and the results are arrays of the same library on that card.

    Args:
        mass: Shape (N,). Zero makes a test particle.
        position: Shape (N, 3).
        velocity: Shape (N, 3). Orders above 2 need it.
        order: 2 for `pot` and `acc`. 4 adds `jerk`, 6 `snap` and 8 `crackle`. The default is 4, or
            without velocities 2.
        precision: Of the pair terms. Long sums and the results are always float64.
        softening: The Plummer softening length.
        G: The gravitational constant.
        deterministic: Give the same bits in every run on a kind of device. Slower on a card.
        device: Where to compute.
        out: float32 or float64 arrays to fill and return, such as an earlier result.
    """
    if order is None:
        order = 2 if velocity is None else 4
    options = options_of(order, precision, softening, G, deterministic)
    if order > 2 and velocity is None:
        raise ValueError(f"order {order} needs velocities")
    names = _FIELDS[: int(order) // 2 + 1]
    if out is not None and names != tuple(name for name in _FIELDS if getattr(out, name, None) is not None):
        raise ValueError(f"at order {order}, out must be a Fields with exactly {', '.join(names)}")

    inputs = {"mass": mass, "position": position} | ({} if velocity is None else {"velocity": velocity})
    outputs = {} if out is None else {f"out.{name}": getattr(out, name) for name in names}
    chosen = choose(device, inputs | outputs)
    if can_borrow(chosen, inputs | outputs):
        outputs = outputs or {name: doubles_like(mass if name == "pot" else position) for name in names}
        _fill_borrowed(chosen, options, inputs, outputs)
        return out or Fields(**outputs)

    particles = particles_of(mass, position, velocity)
    targets = _host.float_outputs(outputs, _shapes(outputs, len(particles.mass)))
    potential, vectors = _native.gravity(chosen, options, particles)
    for target, values in zip(targets, [potential, *vectors]):
        _host.fill(target, values)
    return out or Fields(**dict(zip(names, [potential, *vectors])))


def options_of(
    order: Order, precision: Precision, softening: float, G: float, deterministic: bool
) -> tuple[int, str, float, float, bool]:
    if order not in (2, 4, 6, 8):
        raise ValueError(f"order is {order!r}: choose from 2, 4, 6, 8")
    numbers = _host.number("softening", softening), _host.number("G", G)
    return int(order), str(precision), *numbers, bool(deterministic)


def particles_of(mass: ArrayLike, position: ArrayLike, velocity: ArrayLike | None) -> Particles:
    masses = _host.doubles("mass", mass, ("N",))
    if len(masses) > _native.MAX_BODIES:
        # The library would say so too, but only once they had all been copied.
        raise ValueError(f"{len(masses)} bodies are more than the limit of {_native.MAX_BODIES}")
    shape = (len(masses), 3)
    velocity = np.broadcast_to(0.0, shape) if velocity is None else velocity
    return Particles(
        masses, _host.doubles("position", position, shape), _host.doubles("velocity", velocity, shape)
    )


def _shapes(arrays: dict[str, Any], count: int) -> dict[str, Shape]:
    """The first array is of numbers, and the rest are of vectors."""
    return {name: (count, 3) if place else (count,) for place, name in enumerate(arrays)}


def _fill_borrowed(
    device: _native.Device,
    options: tuple[int, str, float, float, bool],
    inputs: dict[str, Any],
    outputs: dict[str, Any],
) -> None:
    mass = borrow_floats("mass", inputs["mass"], device, ("N",))
    count = mass.shape[0]
    vectors = [
        borrow_floats(name, array, device, (count, 3)) for name, array in inputs.items() if name != "mass"
    ]
    shapes = _shapes(outputs, count)
    targets = {name: borrow_floats(name, array, device, shapes[name]) for name, array in outputs.items()}
    require_fillable(targets)
    _native.gravity_borrowed(device, options, [mass, *vectors], list(targets.values()))
