"""Which device a call takes."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping

from . import _native

# DLPack's numbers for a card's own memory and for managed memory.
_ON_A_CARD = (2, 13)


def card_of(array: object) -> str | None:
    """The card that holds an array, as a choice of device."""
    locate = getattr(array, "__dlpack_device__", None)
    kind, number = locate() if locate else (None, None)
    return f"gpu:{number}" if kind in _ON_A_CARD else None


@functools.cache
def open_device(choice: str) -> _native.Device:
    """Devices stay open, because opening a card and loading its kernels takes longer than most calls."""
    return _native.Device(choice)


def choose(choice: str | None, arrays: Mapping[str, object] = {}, auto: str = "auto") -> _native.Device:
    """Open what was asked for. "auto" follows the arrays to their card, and otherwise means `auto`."""
    if choice is None:
        choice = os.environ.get("MOTE_DEVICE", "auto")
    if choice == "auto":
        choice = next(filter(None, map(card_of, arrays.values())), auto)
    return open_device(str(choice))
