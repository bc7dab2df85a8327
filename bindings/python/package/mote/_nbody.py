"""The orbits of bodies under their own gravity."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _host, _native, _stars
from ._device import choose
from ._gravity import Order, Particles, Precision, options_of, particles_of
from ._host import Doubles
from ._run import Run
from ._stars import Ids

EventKind = Literal["collision", "exchange", "escape"]

_BINARY = np.dtype(
    [(name, np.int64) for name in ("id_1", "id_2", "stars_1", "stars_2")]
    + [
        (name, np.float64)
        for name in ("mass_1", "mass_2", "semi_major_axis", "eccentricity", "binding_energy")
    ]
    + [("hierarchy", object)]
)


class Event(NamedTuple):
    """A row of `events.csv`. Stars are given by their ids, and what does not apply is None.

    In a collision `star` has absorbed `other`, which has taken `energy` from the system. After an exchange it
    is bound to `other` in place of `former`. An escape has the time at which it was noticed.
    """

    time: float
    kind: EventKind
    star: int
    other: int | None
    former: int | None
    energy: float | None


class NBody(Run):
    """Bodies on their orbits, from time 0, with the integrators of `mote nbody`.

    A body's id is its row here. It keeps that id, whatever becomes of the others.

    Args:
        mass: Shape (N,). Zero makes a test particle.
        position: Shape (N, 3).
        velocity: Shape (N, 3).
        radii: Shape (N,), or one number for all. Bodies that touch merge, which needs regularisation.
        field: A potential of the galaxy, such as "MWPotential2014" or "plummer:mass=1e10,a=500", or several.
        centre_position: The cluster's place in the galaxy, which is added to every position.
        centre_velocity: Its velocity, which is added to every velocity.
        order: 2 is leapfrog with one step for all bodies. 4, 6 and 8 are Hermite with a step for each.
        precision: Of the forces. The CPU always integrates in double.
        softening: The Plummer softening length.
        G: The gravitational constant.
        eta: Scales the time steps. The default is 0.14.
        step: A constant time step for order 2, in place of `eta`.
        regularisation: Follow binaries and close encounters as groups. Softened runs and order 2 never do.
        slow_down: Let a weakly perturbed binary make fewer orbits, which gives up its phase.
        neighbour_scheme: Sum distant bodies less often than neighbours, through a tree. It needs order 4
            and a GPU. By default it is taken where it is faster.
        tree_error: In that scheme, the most relative error of the distant bodies' pull. The default is 1e-4.
        deterministic: Give the same bits in every run on a kind of device.
        device: Where to compute. For a few hundred bodies or less, "auto" is the CPU.
    """

    _stopped_by: tuple[Event, ...] = ()

    def __init__(
        self,
        mass: ArrayLike,
        position: ArrayLike,
        velocity: ArrayLike,
        *,
        radii: ArrayLike | None = None,
        field: str | Iterable[str] = (),
        centre_position: ArrayLike | None = None,
        centre_velocity: ArrayLike | None = None,
        order: Order = 4,
        precision: Precision = "double",
        softening: float = 0.0,
        G: float = 1.0,
        eta: float | None = None,
        step: float | None = None,
        regularisation: bool = True,
        slow_down: bool = True,
        neighbour_scheme: bool | None = None,
        tree_error: float | None = None,
        deterministic: bool = False,
        device: str | None = None,
    ) -> None:
        if eta is not None and step is not None:
            raise ValueError("give eta or step, not both")
        eta, step = _host.number_or("eta", eta, None), _host.number_or("step", step, None)
        given = particles_of(mass, position, velocity)
        count = len(given.mass)
        particles = Particles(
            given.mass,
            _stars.shifted("centre_position", given.position, centre_position),
            _stars.shifted("centre_velocity", given.velocity, centre_velocity),
        )
        has_lists = None if neighbour_scheme is None else _host.switch("neighbour_scheme", neighbour_scheme)
        regularises = _host.switch("regularisation", regularisation)
        slows_down = _host.switch("slow_down", slow_down)
        tree_error = _host.number_or("tree_error", tree_error, None)
        auto = "cpu" if _native.Orbits.suits_cpu(count) and not has_lists else "auto"
        self._orbits = _native.Orbits(
            choose(device, {"position": position}, auto),
            options_of(order, precision, softening, G, deterministic),
            (eta, step, regularises, slows_down, has_lists, tree_error),
            _listed(field),
            (np.arange(count, dtype=np.int64), particles, _stars.radii_of(radii, count)),
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, device: str | None = None) -> NBody:
        """Go on with a run that `save` has written. If that was on the CPU, "auto" is the CPU."""
        run = cls.__new__(cls)
        run._orbits = _native.Orbits.load(
            path, lambda on_cpu: choose(device, {}, "cpu" if on_cpu else "auto")
        )
        return run

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole run to a file. A deterministic one goes on from there bit for bit."""
        self._orbits.save(path)

    def advance(self, until: float, *, stop_at: EventKind | Iterable[EventKind] = ()) -> Particles:
        """Go on to the time `until`, or back to it, and return the bodies at exactly that time.

        The times asked for in one direction do not change the orbits. After Ctrl-C the run can go on.

        Args:
            until: The time.
            stop_at: Kinds of event, soon after which to stop. `time` then says where, and `stopped_by` why.
        """
        self._stopped_by = ()
        events = self._orbits.advance(_host.number("until", until), _listed(stop_at))
        self._stopped_by = tuple(Event(*event) for event in events)
        return self.particles

    def change(
        self,
        ids: ArrayLike | None = None,
        *,
        mass: ArrayLike | None = None,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        radii: ArrayLike | None = None,
    ) -> None:
        """Give new values to the bodies with these ids, or to all: one for each, or one for them all.

        The energy that this adds or takes does not count as an error. If it fails, the run is as it was.
        """
        stars = self._orbits.stars()
        self._orbits.replace(_stars.changed(stars, ids, mass, position, velocity, radii))

    def add(
        self, mass: ArrayLike, position: ArrayLike, velocity: ArrayLike, *, radii: ArrayLike | None = None
    ) -> Ids:
        """Add bodies after the others, in the frame of `particles`, and return their ids, which are new."""
        added = particles_of(mass, position, velocity)
        stars = self._orbits.stars()
        self._orbits.replace(_stars.extended(stars, added, _stars.radii_of(radii, len(added.mass))))
        return self.ids[len(stars[0]) :]

    def remove(self, ids: ArrayLike) -> None:
        """Take out the bodies with these ids."""
        stars = self._orbits.stars()
        kept = _stars.without(stars, ids)
        if len(kept[0]) < len(stars[0]):
            self._orbits.replace(kept)

    def energy_error(self) -> float:
        """The relative change of the total energy since time 0. It costs one evaluation of gravity.

        What collisions, `change`, `add` and `remove` have done to the energy does not count.
        """
        return self._orbits.energy_errors()[0]

    def cluster_energy_error(self) -> float:
        """The same change relative to `cluster_energy`, which hard binaries and the galaxy cannot hide."""
        return self._orbits.energy_errors()[1]

    def diagnostics(self) -> dict[str, float]:
        """The row that `diagnostics.csv` would have now, with NaN for an empty cell."""
        return self._orbits.diagnostics()

    def binaries(self) -> NDArray[Any]:
        """The binaries and multiples now, with the columns of `binaries.csv` but the time as fields."""
        return np.array(self._orbits.binaries(), _BINARY)

    def escapers(self) -> Ids:
        """The ids of the bodies that have left for good, which `--remove-escapers` would take out."""
        return self._orbits.escapers()

    @property
    def particles(self) -> Particles:
        """A copy of the bodies now, in the order of `ids`."""
        return Particles(*self._orbits.stars()[1])

    @property
    def ids(self) -> Ids:
        """The ids of the bodies now, ascending."""
        return self._orbits.stars()[0]

    @property
    def radii(self) -> Doubles:
        """A copy of their radii, which are zero if they are points."""
        return _stars.all_radii(self._orbits.stars())

    @property
    def events(self) -> list[Event]:
        """Every collision and exchange so far, and the escapes that `stop_at` has looked for."""
        return [Event(*event) for event in self._orbits.events()]

    @property
    def stopped_by(self) -> tuple[Event, ...]:
        """The events of the kinds in `stop_at` that the last `advance` met."""
        return self._stopped_by

    @property
    def cluster_energy(self) -> float:
        """The internal energy at time 0, with each hard binary or multiple as one body."""
        return self._orbits.cluster_energy()

    @property
    def time(self) -> float:
        """How far the run has come."""
        return self._orbits.time()

    @property
    def block_steps(self) -> int:
        """The number of times at which some body has taken a step."""
        return self._orbits.steps()[0]

    @property
    def particle_steps(self) -> int:
        """The steps of all bodies together."""
        return self._orbits.steps()[1]


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
