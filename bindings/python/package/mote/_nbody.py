"""The orbits of bodies under their own gravity."""

from __future__ import annotations

from numpy.typing import ArrayLike

from . import _host, _native
from ._device import choose
from ._gravity import Order, Particles, Precision, options_of, particles_of
from ._run import Run


class NBody(Run):
    """Bodies on their orbits, from time 0, with the integrators of `mote nbody`.

    Args:
        mass: Shape (N,). Zero makes a test particle.
        position: Shape (N, 3).
        velocity: Shape (N, 3).
        order: 2 is leapfrog with one step for all bodies. 4, 6 and 8 are Hermite with a step for each.
        precision: Of the forces. The CPU always integrates in double.
        softening: The Plummer softening length.
        G: The gravitational constant.
        eta: Scales the time steps. The default is 0.14.
        step: A constant time step for order 2, in place of `eta`.
        deterministic: Give the same bits in every run on a kind of device.
        device: Where to compute. For a few hundred bodies or less, "auto" is the CPU.
    """

    def __init__(
        self,
        mass: ArrayLike,
        position: ArrayLike,
        velocity: ArrayLike,
        *,
        order: Order = 4,
        precision: Precision = "double",
        softening: float = 0.0,
        G: float = 1.0,
        eta: float | None = None,
        step: float | None = None,
        deterministic: bool = False,
        device: str | None = None,
    ) -> None:
        if eta is not None and step is not None:
            raise ValueError("give eta or step, not both")
        eta, step = _host.number_or("eta", eta, None), _host.number_or("step", step, None)
        particles = particles_of(mass, position, velocity)
        auto = "cpu" if _native.Orbits.suits_cpu(len(particles.mass)) else "auto"
        chosen = choose(device, {"position": position}, auto)
        self._orbits = _native.Orbits(
            chosen, options_of(order, precision, softening, G, deterministic), particles, eta, step
        )

    def advance(self, until: float) -> Particles:
        """Go on to the time `until`, and return the bodies at exactly that time.

        The times that are asked for do not change the orbits. After Ctrl-C the run can go on.
        """
        return Particles(*self._orbits.advance(_host.number("until", until)))

    def energy_error(self) -> float:
        """The relative change of the total energy since time 0. It costs one evaluation of gravity."""
        return self._orbits.energy_error()

    @property
    def time(self) -> float:
        """How far the run has come."""
        return self._orbits.time()

    @property
    def block_steps(self) -> int:
        """The number of times at which some body has taken a step."""
        return self._orbits.block_steps()

    @property
    def particle_steps(self) -> int:
        """The steps of all bodies together."""
        return self._orbits.particle_steps()
