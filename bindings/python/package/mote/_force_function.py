"""A user's function of the positions, as the engine calls it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _host
from ._borrow import borrow_floats, can_borrow, on_its_card
from ._checks import require_fillable
from ._host import Doubles
from ._native import Device, Tensor

ForceFunction = Callable[[Any, Doubles], Any]

_NEEDED = {
    1: "in a minimisation the function must return the forces and their energy",
    2: "under a barostat the function must return the forces, their energy and their virial",
}


class Call:
    """Checks what the function returns. `buffer` is its array for the positions, or None for NumPy's."""

    def __init__(
        self, function: ForceFunction, buffer: Any, device: Device, atoms: int, totals_needed: int
    ) -> None:
        if not callable(function):
            raise TypeError(f"forces must be a function, and is a {type(function).__name__}")
        self._function = function
        self._buffer = buffer
        self._device = device
        self._shape = (atoms, 3)
        self._totals_needed = totals_needed
        self.lent: Tensor | None = None
        if buffer is None:
            return
        if can_borrow(device, {"positions": buffer}):
            self.lent = borrow_floats("positions", buffer, device, self._shape)
            require_fillable({"positions": self.lent})
        else:
            _host.float_outputs({"positions": buffer}, {"positions": self._shape})

    def __call__(self, box: Doubles, positions: Doubles | None) -> tuple[Tensor | Doubles, float, Doubles]:
        if positions is not None and self._buffer is not None:
            _host.fill(_host.output("positions", self._buffer), positions)
        with on_its_card(self._buffer):
            result = self._function(positions if self._buffer is None else self._buffer, box)
        forces, *totals = result if isinstance(result, tuple) else (result,)
        if len(totals) > 2:
            raise ValueError("the function must return the forces, and at most their energy and virial")
        if len(totals) < self._totals_needed:
            raise ValueError(_NEEDED[self._totals_needed])
        energy = float(totals[0]) if totals else 0.0
        virial = _host.finite_doubles("the virial", totals[1], (3, 3)) if totals[1:] else np.zeros((3, 3))
        if self.lent is None:
            return _host.doubles("the forces", forces, self._shape), energy, virial
        if not can_borrow(self._device, {"positions": self._buffer, "the forces": forces}):
            raise TypeError("the function must return the forces in an array like that of the positions")
        return borrow_floats("the forces", forces, self._device, self._shape), energy, virial
