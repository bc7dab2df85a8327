"""Molecular dynamics, and the whole force field at one set of positions."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _host, _native
from ._device import choose
from ._force_function import Call, ForceFunction
from ._host import Doubles
from ._nonbonded import Evaluation
from ._run import Run
from ._run_input import RunInput, as_it_stands
from ._warn import warn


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
        differences: In a free-energy run, each foreign state's energy less this one's.
    """

    step: int
    time: float
    box: Doubles
    positions: NDArray[np.float32]
    velocities: NDArray[np.float32] | None
    forces: NDArray[np.float32]
    energies: dict[str, float]
    converged: bool | None
    differences: Doubles | None = None


def energy(system: RunInput, *, deterministic: bool = False, device: str | None = None) -> Evaluation:
    """Every term of the force field at the system's positions, as `mote energy` gives them."""
    (energies, virial), forces = as_it_stands(system).evaluate(choose(device), bool(deterministic))
    return Evaluation(dict(energies), virial, forces)


class MD(Run):
    """The run or the minimisation that a system describes, with the methods of `mote md`.

    Args:
        system: Its positions, velocities and box are the start.
        deterministic: Give the same bits for the same calls on a kind of device.
        device: Where to compute.
        output: Write the files of `mote mdrun -deffnm OUTPUT`. `close` completes them, as `with` does.
        forces: Adds forces. It is called with the positions and the box, and returns an array of shape
            (N, 3), or a tuple of that, the energy and, as a barostat needs, the virial.
        positions: An array of shape (N, 3) that is filled and passed to `forces`. If it is CuPy's or
            PyTorch's, neither it nor the forces leave the card.
    """

    def __init__(
        self,
        system: RunInput,
        *,
        deterministic: bool = False,
        device: str | _native.Device | None = None,
        output: str | os.PathLike[str] | None = None,
        forces: ForceFunction | None = None,
        positions: Any = None,
    ) -> None:
        if forces is None and positions is not None:
            raise ValueError("positions is the array for the function `forces`, which is not given")
        given = as_it_stands(system)
        if not isinstance(device, _native.Device):
            device = choose(device, {"positions": positions})
        self._shape = (len(system.masses), 3)
        function = None
        if forces is not None:
            call = Call(forces, positions, device, self._shape[0], given.totals_needed)
            function = (call, call.lent)
        self._dynamics = _native.Dynamics(device, given, bool(deterministic), output, function)

    def advance(self, until: int) -> Frame:
        """Go on until the run has taken `until` steps since its start, or a minimisation has ended.

        After Ctrl-C the run can go on.
        """
        return Frame(**self._dynamics.advance(until))

    @property
    def steps(self) -> int:
        """The steps since the start. A change takes effect after the last frame, and so adds one."""
        return self._dynamics.steps()

    def set_state(self, *, positions: Any = None, velocities: Any = None, box: Any = None) -> None:
        """Replace what is given, as a `Frame` has it. Constraints are taken to be met."""
        if box is not None and positions is None:
            raise ValueError("a new box needs the positions in it")
        cell = None if box is None else _host.finite_doubles("box", box, (3, 3))
        new_positions = None if positions is None else self._vectors("positions", positions)
        new_velocities = None if velocities is None else self._vectors("velocities", velocities)
        if new_positions is not None:
            self._dynamics.set_positions(new_positions, cell)
        if new_velocities is not None:
            self._dynamics.set_velocities(new_velocities)

    def _vectors(self, name: str, given: Any) -> NDArray[np.float32]:
        return _host.finite_doubles(name, given, self._shape).astype(np.float32)

    def set_temperature(self, temperature: float | Sequence[float]) -> None:
        """Set what the thermostat holds, in K: one temperature, or one for each group."""
        self._dynamics.set_temperatures(_host.doubles("temperature", temperature, ("G",), True).tolist())

    def set_lambda(self, value: float) -> None:
        """Set lambda, from 0 to 1. Of K lambda states, state i is at i / (K - 1)."""
        self._dynamics.set_lambda(_host.number("lambda", value))

    def close(self) -> None:
        """End the run. Its files get a checkpoint, the last frame as a .gro, and the averages."""
        self._dynamics.close()

    def __enter__(self) -> MD:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Ensemble(Run):
    """Several runs that share a device, each with a stream of its own.

    Args:
        systems: They may differ in every way.
        deterministic: Give each run the bits that it has alone.
        device: Where to compute.
        outputs: For each run, the `output` of `MD`.

    Attributes:
        runs: They can be steered between the calls of `advance`.
        errors: By number, what has stopped a run.
    """

    def __init__(
        self,
        systems: Sequence[RunInput],
        *,
        deterministic: bool = False,
        device: str | None = None,
        outputs: Sequence[str | os.PathLike[str]] | None = None,
    ) -> None:
        if outputs is not None and not len(set(map(os.path.realpath, outputs))) == len(outputs) == len(
            systems
        ):
            raise ValueError(f"outputs must be {len(systems)} different names, one for each system")
        chosen = choose(device)
        _native.fit_together(chosen, [as_it_stands(system) for system in systems])
        self.runs = tuple(
            MD(
                system,
                deterministic=deterministic,
                device=chosen.shared(),
                output=outputs[number] if outputs else None,
            )
            for number, system in enumerate(systems)
        )
        self.errors: dict[int, Exception] = {}

    def _running(self) -> dict[int, MD]:
        return {number: run for number, run in enumerate(self.runs) if number not in self.errors}

    def advance(self, until: int) -> list[Frame | None]:
        """Advance all runs at once. One that blows up is named in a warning, and from then on gives None."""
        running = self._running()
        errors = _native.advance_all([run._dynamics for run in running.values()], until)
        for number, error in zip(running, errors):
            if isinstance(error, ArithmeticError):
                self.errors[number] = error
                warn(f"run {number} has stopped: {error}")
            elif error is not None:
                raise error
        return [None if number in self.errors else run.advance(until) for number, run in enumerate(self.runs)]

    def close(self) -> None:
        """Close each run that has not stopped."""
        for run in self._running().values():
            run.close()

    def __enter__(self) -> Ensemble:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
