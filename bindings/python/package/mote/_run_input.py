"""A molecular system from a file."""

from __future__ import annotations

import copy
import os
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _host, _native
from ._host import Doubles


class RunInput:
    """Molecules, their force field and the options of a run, in GROMACS's units. See `read_run_input`.

    Attributes:
        positions: Shape (N, 3), in nm. Like the next two it may be changed or replaced.
        velocities: Shape (N, 3), in nm/ps, or None if the file has none.
        box: Shape (3, 3). Each row is a vector. If one is stretched, PME's grid grows with it.
    """

    # So that a misspelt attribute is an error.
    __slots__ = ("_charges", "_file", "_masses", "_names", "box", "positions", "velocities")

    positions: Doubles
    velocities: Doubles | None
    box: Doubles

    def __init__(self, file: _native.RunInput) -> None:
        self._file = file
        self.positions, self.velocities, self.box = file.state()
        self._masses, self._charges, names = file.atoms()
        self._names = np.array(names, dtype=np.str_)
        for array in (self._masses, self._charges, self._names):
            array.setflags(write=False)

    def __copy__(self) -> RunInput:
        """A system with positions, velocities and box of its own. The rest cannot change, and is shared."""
        twin = type(self).__new__(type(self))
        for name in RunInput.__slots__:
            value = getattr(self, name)
            setattr(twin, name, value if name.startswith("_") else copy.deepcopy(value))
        return twin

    def __deepcopy__(self, memo: object) -> RunInput:
        return self.__copy__()

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError(
            "a RunInput cannot be pickled: pass on its file's path, and any arrays that have changed"
        )

    @property
    def masses(self) -> Doubles:
        """Each atom's mass, in u."""
        return self._masses

    @property
    def charges(self) -> Doubles:
        """Each atom's charge, in e."""
        return self._charges

    @property
    def names(self) -> NDArray[Any]:
        """Each atom's name."""
        return self._names

    @property
    def dt(self) -> float:
        """The time step, in ps."""
        return self._file.dt

    @property
    def nsteps(self) -> int:
        """The steps that the file asks for, or -1 for no limit."""
        return self._file.nsteps


def read_run_input(path: str | os.PathLike[str]) -> RunInput:
    """Read a .tpr file from `gmx grompp`, or a description in TOML such as `mote init water` writes."""
    os.stat(path)  # for FileNotFoundError
    return RunInput(_native.RunInput(path))


def as_it_stands(system: RunInput) -> _native.RunInput:
    if not isinstance(system, RunInput):
        raise TypeError(f"system must come from read_run_input, and is a {type(system).__name__}")
    shape, velocities = (len(system.masses), 3), system.velocities
    return system._file.with_state(
        _host.finite_doubles("positions", system.positions, shape),
        None if velocities is None else _host.finite_doubles("velocities", velocities, shape),
        _host.finite_doubles("box", system.box, (3, 3)),
    )
