"""Arrays that kernels read and write where they are, through DLPack."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ._checks import FLOATS, Shape, require_dtype, require_shape
from ._device import card_of
from ._native import Device, Tensor


def is_foreign(array: object) -> bool:
    return hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)


def can_borrow(device: Device, arrays: Mapping[str, object]) -> bool:
    """Whether the arrays are in the device's memory. If one is on a card, all must be on the device."""
    cards = {name: card_of(array) for name, array in arrays.items()}
    if not any(cards.values()):
        # The emulator's memory is the host's, which lets tests take this path without a card.
        return device.choice == "emulator" and all(map(is_foreign, arrays.values()))
    if set(cards.values()) != {device.choice}:
        places = ", ".join(f"{name} is on {card or 'the host'}" for name, card in cards.items())
        raise ValueError(
            f"the arrays must all be on the host or all on the device, {device.choice}: {places}"
        )
    return True


def borrow(name: str, array: Any, device: Device) -> Tensor:
    """The owner makes the device's stream wait for the work that it has queued."""
    if card_of(array) not in (None, device.choice):
        raise ValueError(f"{name} is on {card_of(array)}, and the device is {device.choice}")
    # PyTorch leaves a pending change of sign out of what it exports.
    if getattr(array, "is_neg", bool)():
        raise ValueError(f"{name} is a negated view: pass its resolve_neg()")
    with on_its_card(array):
        try:
            capsule = array.__dlpack__(stream=device.stream, max_version=(1, 0))
        except TypeError:
            # The protocol's way of meeting a library from before its version 1.
            capsule = array.__dlpack__(stream=device.stream)
    return Tensor(name, capsule)


def on_its_card(array: Any) -> AbstractContextManager[object]:
    """CuPy takes memory and streams from its current card, wherever the array is. Its devices have `use`."""
    device: Any = getattr(array, "device", None)
    return device if hasattr(device, "use") else nullcontext()


def borrow_floats(name: str, array: Any, device: Device, shape: Shape) -> Tensor:
    tensor = borrow(name, array, device)
    require_shape(name, tensor, shape)
    require_dtype(name, tensor, FLOATS)
    return tensor


def doubles_like(array: Any) -> Any:
    """A new float64 array from the same library, on the same card."""
    for kind in type(array).__mro__:
        library = sys.modules.get(kind.__module__.partition(".")[0])
        if library is not None and hasattr(library, "empty_like"):
            with on_its_card(array):
                return library.empty_like(array, dtype=library.float64)
    raise TypeError(f"mote cannot make an array like a {type(array).__name__}: pass `out`")
