"""What arrays must be like, wherever they are."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from ._native import Tensor

Described = Union[NDArray[Any], Tensor]

# A name stands for any length.
Shape = tuple[Union[int, str], ...]

FLOATS = ("float32", "float64")


def spell(shape: Shape) -> str:
    return str(shape).replace("'", "")


def require_shape(name: str, array: Described, wanted: Shape) -> None:
    found = tuple(array.shape)
    if len(found) != len(wanted) or any(isinstance(w, int) and w != f for w, f in zip(wanted, found)):
        raise ValueError(f"{name} must have shape {spell(wanted)}, not {found}")


def require_dtype(name: str, array: Described, wanted: Sequence[str]) -> None:
    if str(array.dtype) not in wanted:
        raise TypeError(f"{name} must be {' or '.join(wanted)}, not {array.dtype}")


def require_fillable(outputs: Mapping[str, Described]) -> None:
    """Every element must be writeable, and have memory of its own."""
    for name, array in outputs.items():
        if not (array.writeable if isinstance(array, Tensor) else array.flags.writeable):
            raise ValueError(f"{name} is read-only")
        if _overlaps_itself(array):
            raise ValueError(f"{name} has elements that may share memory, as a broadcast array does")
    for (first, one), (second, other) in itertools.combinations(outputs.items(), 2):
        if np.shares_memory(_extent(one), _extent(other)):
            raise ValueError(f"{first} and {second} overlap")


def _overlaps_itself(array: Described) -> bool:
    reach = np.dtype(array.dtype).itemsize
    for stride, length in sorted(zip(map(abs, array.strides), array.shape)):
        if length > 1 and stride < reach:
            return 0 not in array.shape
        reach += stride * (length - 1)
    return False


class _Addresses:
    """Shows NumPy where a tensor's elements are. Nothing may read them through this."""

    def __init__(self, tensor: Tensor) -> None:
        self.__array_interface__ = {
            "version": 3,
            # An empty tensor may have no address, which NumPy would refuse.
            "data": (tensor.address or 1, True),
            "shape": tuple(tensor.shape),
            "strides": tuple(tensor.strides),
            "typestr": np.dtype(tensor.dtype).str,
        }


def _extent(array: Described) -> Any:
    return _Addresses(array) if isinstance(array, Tensor) else array
