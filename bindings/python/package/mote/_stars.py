"""A run's stars as arrays, and the edits that steering makes to them."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _host
from ._gravity import Particles
from ._host import Doubles

Ids = NDArray[np.int64]

# Ids, particles and radii. Points have no radii, and stars past the end of the ids are new.
Stars = tuple[Ids, tuple[Doubles, Doubles, Doubles], Doubles]


def shifted(name: str, vectors: Doubles, offset: ArrayLike | None) -> Doubles:
    return vectors if offset is None else vectors + _host.finite_doubles(name, offset, (3,))


def radii_of(given: ArrayLike | None, count: int) -> Doubles:
    return np.empty(0) if given is None else _for_each("radii", given, count, ())


def all_radii(stars: Stars) -> Doubles:
    _, (mass, _, _), radii = stars
    return radii if len(radii) else np.zeros(len(mass))


def changed(
    stars: Stars,
    ids: ArrayLike | None,
    mass: ArrayLike | None,
    position: ArrayLike | None,
    velocity: ArrayLike | None,
    radii: ArrayLike | None,
) -> Stars:
    """It writes into the arrays of `stars`."""
    known, particles, sizes = stars
    rows = np.arange(len(known)) if ids is None else _rows(known, ids)
    if radii is not None:
        sizes = all_radii(stars)
    given = {"mass": mass, "position": position, "velocity": velocity, "radii": radii}
    for (name, values), array in zip(given.items(), (*particles, sizes)):
        if values is not None:
            array[rows] = _for_each(name, values, len(rows), array.shape[1:])
    return known, particles, sizes


def extended(stars: Stars, added: Particles, radii: Doubles) -> Stars:
    known, particles, sizes = stars
    if len(sizes) or len(radii):
        sizes = np.concatenate([all_radii(stars), radii if len(radii) else np.zeros(len(added.mass))])
    return known, Particles(*(np.concatenate(both) for both in zip(particles, added))), sizes


def without(stars: Stars, ids: ArrayLike) -> Stars:
    known, particles, radii = stars
    kept = np.ones(len(known), bool)
    kept[_rows(known, ids)] = False
    return known[kept], Particles(*(array[kept] for array in particles)), radii[kept] if len(radii) else radii


def _rows(known: Ids, given: ArrayLike) -> NDArray[np.intp]:
    ids = np.atleast_1d(_host.to_numpy("ids", given))
    if ids.ndim != 1:
        raise ValueError(f"ids must have shape (N,), not {ids.shape}")
    if ids.size and ids.dtype.kind not in "iu":
        raise TypeError(f"ids must hold integers, not {ids.dtype}")
    unknown = ids[~np.isin(ids, known)]
    if unknown.size:
        raise ValueError(f"no body has the id {unknown[0]}, or it has been absorbed or removed")
    distinct, counts = np.unique(ids, return_counts=True)
    if (counts > 1).any():
        raise ValueError(f"the id {distinct[counts > 1][0]} is given more than once")
    return np.searchsorted(known, ids)


def _for_each(name: str, given: ArrayLike, count: int, shape: tuple[int, ...]) -> Doubles:
    """One value of `shape` stands for all."""
    array = _host.to_numpy(name, given)
    is_one = array.ndim == len(shape) and array.size > 0
    return np.broadcast_to(_host.doubles(name, array, shape if is_one else (count, *shape)), (count, *shape))
