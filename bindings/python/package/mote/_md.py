"""Molecular dynamics, and the whole force field at one set of positions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._device import choose
from ._host import Doubles
from ._nonbonded import Evaluation
from ._run import Run
from ._run_input import RunInput, as_it_stands


@dataclass(frozen=True, eq=False)
class Frame:
    """A system at one step, in GROMACS's units.

    Attributes:
        step: The step's number, which starts at the file's init-step.
        time: In ps. In a minimisation it is the step's number.
        box: Shape (3, 3). Each row is a vector.
        positions: Shape (N, 3), with molecules whole.
        velocities: Those of half a step before. None in a minimisation.
        forces: Without those of the constraints in a run, and with them in a minimisation.
        energies: The columns of `energy.csv`, such as "Potential", "Temperature" and "Pressure".
        converged: Whether a minimisation's largest force is below emtol. None in a run.
    """

    step: int
    time: float
    box: Doubles
    positions: NDArray[np.float32]
    velocities: NDArray[np.float32] | None
    forces: NDArray[np.float32]
    energies: dict[str, float]
    converged: bool | None


def energy(system: RunInput, *, deterministic: bool = False, device: str | None = None) -> Evaluation:
    """Every term of the force field at the system's positions, as `mote energy` gives them."""
    (energies, virial), forces = as_it_stands(system).evaluate(choose(device), bool(deterministic))
    return Evaluation(dict(energies), virial, forces)


class MD(Run):
    """The run or the minimisation that a system describes, with the methods of `mote md`. It writes no files.

    Args:
        system: Its positions, velocities and box are the start.
        deterministic: Give the same bits for the same calls on a kind of device.
        device: Where to compute.
    """

    def __init__(self, system: RunInput, *, deterministic: bool = False, device: str | None = None) -> None:
        self._dynamics = _native.Dynamics(choose(device), as_it_stands(system), bool(deterministic))

    def advance(self, until: int) -> Frame:
        """Go on until the run has taken `until` steps since its start, or a minimisation has ended.

        After Ctrl-C the run can go on.
        """
        return Frame(**self._dynamics.advance(until))

    @property
    def steps(self) -> int:
        """The steps since the start."""
        return self._dynamics.steps()
