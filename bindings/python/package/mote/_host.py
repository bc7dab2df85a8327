"""Whatever the user has, as NumPy arrays that the library can read or fill."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from ._borrow import borrow, is_foreign
from ._checks import FLOATS, Shape, require_dtype, require_fillable, require_shape, spell
from ._device import card_of, open_device

Doubles = NDArray[np.float64]

# NumPy's, unless the input was on a card.
Array = Union[Doubles, Any]


def doubles(name: str, given: Any, shape: Shape, single: bool = False) -> Doubles:
    """An aligned float64 array is not copied, whatever its strides. `single` allows a bare number."""
    array = _shaped(name, np.atleast_1d(to_numpy(name, given)) if single else given, shape)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return np.require(array, np.float64, "A")


def number(name: str, given: Any) -> float:
    if np.shape(array := to_numpy(name, given)):
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return float(doubles(name, array, ()))


def number_or(name: str, given: Any, default: float | None) -> float | None:
    return default if given is None else number(name, given)


def switch(name: str, given: Any) -> bool:
    """Refuses words such as "off", which Python takes for true."""
    if isinstance(given, str):
        raise TypeError(f"{name} is {given!r}, and must be True or False")
    return bool(given)


def finite_doubles(name: str, given: Any, shape: Shape) -> Doubles:
    array = doubles(name, given, shape)
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(array))[0, 0]
        raise ValueError(f"{name}[{row}] is {array[row]}, which is not finite")
    return array


def indices(name: str, given: Any, shape: Shape) -> NDArray[np.uint32]:
    array = _shaped(name, given, shape)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, not {array.dtype}")
    narrow = array.astype(np.uint32)
    if (narrow != array).any():
        raise ValueError(f"{name} holds {array[narrow != array][0]}, which is no index")
    return narrow


def output(name: str, given: Any) -> NDArray[Any]:
    """A view of the user's own memory."""
    _require_plain(name, given)
    if isinstance(given, np.ndarray):
        return given
    if not is_foreign(given):
        raise TypeError(f"{name} must be an array, not a {type(given).__name__}")
    return _view(given)


def float_outputs(given: Mapping[str, Any], shapes: Mapping[str, Shape]) -> list[NDArray[Any]]:
    outputs = {name: output(name, array) for name, array in given.items()}
    for name, array in outputs.items():
        require_shape(name, array, shapes[name])
        require_dtype(name, array, FLOATS)
    require_fillable(outputs)
    return list(outputs.values())


def fill(out: NDArray[Any], values: Doubles) -> None:
    with np.errstate(over="ignore", under="ignore"):
        out[...] = values
    if not np.isfinite(out).all():
        raise ValueError("a result is too large for a float32 output")


def _shaped(name: str, given: Any, shape: Shape) -> NDArray[Any]:
    try:
        array = to_numpy(name, given)
    except ValueError as error:
        if isinstance(given, np.ndarray):
            raise
        raise ValueError(f"{name} must have shape {spell(shape)}: {error}") from None
    if array.shape == (0,) and len(shape) == 2:
        # An empty list has no columns to count.
        array = array.reshape(0, int(shape[1]))
    require_shape(name, array, shape)
    return array


def to_numpy(name: str, given: Any) -> NDArray[Any]:
    """An array on a card is copied."""
    _require_plain(name, given)
    card = card_of(given)
    if card is None:
        return _view(given) if is_foreign(given) else np.asarray(given)
    device = open_device(card)
    tensor = borrow(name, given, device)
    return tensor.read(device).view(tensor.dtype).reshape(tensor.shape)


def _require_plain(name: str, given: Any) -> None:
    """NumPy would drop masks and units without a word."""
    if isinstance(given, (list, tuple)):
        for item in given:
            if type(item) not in (float, int):
                _require_plain(name, item)
    elif np.ma.is_masked(given):
        raise ValueError(f"{name} has masked elements: fill them, or leave their rows out")
    elif unit := _unit_of(given):
        raise TypeError(f"{name} is in {unit}, and units are not converted: give plain numbers")


def _unit_of(given: Any) -> str:
    """Astropy, AMUSE and OpenMM say `unit`; Pint and unyt say `units`. Empty if there is none."""
    # pandas offers its labels as attributes too.
    labels = given.keys() if callable(getattr(type(given), "keys", None)) else ()
    units = (getattr(given, name, None) for name in ("unit", "units") if name not in labels)
    return next((str(unit) for unit in units if unit is not None), "")


def _view(array: Any) -> NDArray[Any]:
    # Older NumPy makes whatever comes through DLPack read-only.
    return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)
