"""Lennard-Jones and electrostatic forces within a cutoff."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _host, _native
from ._borrow import borrow_floats, can_borrow, doubles_like
from ._checks import require_fillable
from ._device import choose
from ._host import Array, Doubles
from ._run_input import RunInput, as_it_stands


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Energies under GROMACS's names, the virial (3, 3), and the force on each atom (N, 3)."""

    energies: dict[str, float]
    virial: Doubles
    forces: Array


class Nonbonded:
    """Short-range forces in a periodic box. Pair lists last from call to call, while they cannot miss a pair.

    Args:
        positions: Shape (N, 3), typical of those to come. They only size the lists.
        box: Three lengths, or three vectors as rows: the first along x, and the second in the xy plane.
        cutoff: No force reaches further.
        sigma: A number, or one for each type, as in 4 epsilon ((sigma/r)^12 - (sigma/r)^6).
        epsilon: Likewise.
        types: Each atom's type, from 0. It is needed if there are several.
        combination: How two types' sigma make the pair's.
        modifier: How the Lennard-Jones potential meets the cutoff. With "none", the Coulomb potential is
            not shifted either.
        switch: The distance at which a switch starts.
        charges: Shape (N,).
        coulomb: The form of the electrostatics, which charges need. "ewald" is the real-space part alone.
        epsilon_rf: The reaction field's permittivity. The default is infinity.
        ewald_rtol: erfc(beta * cutoff), which sets Ewald's beta. The default is 1e-5.
        coulomb_constant: The energy of two unit charges a unit apart. By default in kJ/mol, nm and e.
        exclusions: Shape (M, 2): pairs of atoms that have no Lennard-Jones term and no 1/r.
        deterministic: Give the same bits for the same calls on a kind of device.
        device: Where to compute.
    """

    def __init__(
        self,
        positions: ArrayLike,
        box: ArrayLike,
        *,
        cutoff: float,
        sigma: ArrayLike,
        epsilon: ArrayLike,
        types: ArrayLike | None = None,
        combination: Literal["lorentz-berthelot", "geometric"] = "lorentz-berthelot",
        modifier: Literal["none", "potential-shift", "force-switch", "potential-switch"] = "potential-shift",
        switch: float | None = None,
        charges: ArrayLike | None = None,
        coulomb: Literal["cutoff", "reaction-field", "ewald"] | None = None,
        epsilon_rf: float | None = None,
        ewald_rtol: float | None = None,
        coulomb_constant: float | None = None,
        exclusions: ArrayLike = (),
        deterministic: bool = False,
        device: str | None = None,
    ) -> None:
        if (charges is None) != (coulomb in (None, "none")):
            raise ValueError("charges and coulomb go together: choose from cutoff, reaction-field, ewald")
        if coulomb_constant is not None and charges is None:
            raise ValueError("coulomb_constant goes with charges")
        if epsilon_rf is not None and coulomb != "reaction-field":
            raise ValueError('epsilon_rf goes with coulomb="reaction-field"')
        if ewald_rtol is not None and not (coulomb == "ewald" and 0 < ewald_rtol < 1):
            raise ValueError('ewald_rtol goes with coulomb="ewald", and lies between 0 and 1')
        points = _host.doubles("positions", positions, ("N", 3))
        count = len(points)
        sigmas = _host.doubles("sigma", sigma, ("T",), single=True)
        epsilons = _host.doubles("epsilon", epsilon, sigmas.shape, single=True)
        if types is None and len(sigmas) != 1:
            raise ValueError(f"sigma and epsilon are for {len(sigmas)} types, so the atoms need types")
        cell = _host.to_numpy("box", box)
        if cell.shape not in ((3,), (3, 3)):
            raise ValueError(f"box must have shape (3,) or (3, 3), not {cell.shape}")
        atoms = {
            "cell": _host.doubles("box", np.diag(cell) if cell.shape == (3,) else cell, (3, 3)),
            "positions": points,
            "charges": _host.doubles("charges", np.zeros(count) if charges is None else charges, (count,)),
            "types": _host.indices("types", np.zeros(count, int) if types is None else types, (count,)),
            "sizes": np.column_stack([sigmas, epsilons]),
            "exclusions": _host.indices("exclusions", exclusions, ("M", 2)),
        }
        options = {
            "cutoff": _host.number("cutoff", cutoff),
            "combination": str(combination),
            "modifier": str(modifier),
            "switch": _host.number_or("switch", switch, None),
            "coulomb": str(coulomb or "none"),
            "epsilon_rf": _host.number_or("epsilon_rf", epsilon_rf, math.inf),
            "ewald_rtol": _host.number_or("ewald_rtol", ewald_rtol, 1e-5),
            "coulomb_constant": _host.number_or("coulomb_constant", coulomb_constant, None),
            "deterministic": bool(deterministic),
        }
        self._device, self._shape = choose(device, {"positions": positions}), (count, 3)
        self._pairs = _native.Pairs(self._device, atoms, options)

    @classmethod
    def from_run_input(
        cls, system: RunInput, *, deterministic: bool = False, device: str | None = None
    ) -> Nonbonded:
        """The terms `LJ (SR)` and `Coulomb (SR)` of a system, as in `mote energy --terms short-range`.

        Virtual sites count as atoms: they are where the positions say, and keep their forces.
        """
        self, state = cls.__new__(cls), as_it_stands(system)
        self._device, self._shape = choose(device, {"positions": system.positions}), (len(system.masses), 3)
        self._pairs = _native.Pairs.of_run_input(self._device, state, bool(deterministic))
        return self

    def forces(self, positions: ArrayLike, *, out: Array | None = None) -> Array:
        """The force on each atom, by the fastest way. Atoms may have moved any distance.

        Positions on a card are read where they are, and the forces are an array of the same library on that
        card. `out` is a float32 or float64 array to fill and return.
        """
        return self._compute(positions, out, with_totals=False)[1]

    def evaluate(self, positions: ArrayLike, *, out: Array | None = None) -> Evaluation:
        """Like `forces`, with the energies and the virial."""
        (energies, virial), forces = self._compute(positions, out, with_totals=True)
        return Evaluation(dict(energies), virial, forces)

    def _compute(self, positions: ArrayLike, out: Array | None, with_totals: bool) -> tuple[Any, Array]:
        outputs = {} if out is None else {"out": out}
        if can_borrow(self._device, {"positions": positions, **outputs}):
            out = doubles_like(positions) if out is None else out
            source = borrow_floats("positions", positions, self._device, self._shape)
            target = borrow_floats("out", out, self._device, self._shape)
            require_fillable({"out": target})
            return self._pairs.compute_borrowed(source, target, with_totals), out

        targets = _host.float_outputs(outputs, {"out": self._shape})
        totals, forces = self._pairs.compute(_host.doubles("positions", positions, self._shape), with_totals)
        for array in targets:
            _host.fill(array, forces)
        return totals, forces if out is None else out
