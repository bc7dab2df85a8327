"""Star clusters to start from, as `mote init` makes them."""

from __future__ import annotations

import operator
from typing import Literal

from . import _host, _native
from ._device import choose
from ._gravity import Particles

Masses = Literal["equal", "kroupa"]

# Up to this many bodies, the CPU has summed the potential before a card would be open.
_FEW_BODIES = 16384


def plummer(
    n: int = 1024,
    *,
    seed: int = 0,
    masses: Masses = "equal",
    lightest: float | None = None,
    heaviest: float | None = None,
    binaries: float = 0.0,
    a_min: float | None = None,
    a_max: float | None = None,
    G: float = 1.0,
    total_mass: float | None = 1.0,
    virial_radius: float = 1.0,
    scaled: bool = True,
    device: str | None = None,
) -> Particles:
    """Draw a Plummer sphere at rest at the origin, by default in Henon's units.

    Args:
        n: The number of stars, with both members of each binary.
        seed: The seed of their random streams.
        masses: "equal", or "kroupa" for Kroupa's mass function.
        lightest: The lower end of Kroupa's function, in solar masses. The default is 0.08.
        heaviest: Its upper end. The default is 100.
        binaries: The fraction of the stars that are in binaries. They come first, as rows (0, 1), (2, 3), ...
        a_min: Their least semi-major axis. The default is 0.1 au, were the virial radius 1 pc.
        a_max: Their greatest. The default is 50 au likewise.
        G: The gravitational constant.
        total_mass: The sum of the masses. None leaves them as they are drawn: in solar masses, or 1 each.
        virial_radius: G M^2 / (2 |W|), with each binary as one body.
        scaled: Bring the sample to exact virial equilibrium, which takes one sum over all pairs.
        device: Where to take that sum.
    """
    kroupa = _kroupa(masses, lightest, heaviest)
    return _draw(
        n, seed, None, kroupa, (binaries, a_min, a_max), (G, total_mass, virial_radius), scaled, device
    )


def king(
    n: int = 1024,
    *,
    w0: float = 6.0,
    seed: int = 0,
    masses: Masses = "equal",
    lightest: float | None = None,
    heaviest: float | None = None,
    binaries: float = 0.0,
    a_min: float | None = None,
    a_max: float | None = None,
    G: float = 1.0,
    total_mass: float | None = 1.0,
    virial_radius: float = 1.0,
    scaled: bool = True,
    device: str | None = None,
) -> Particles:
    """Draw a King model whose central potential has the depth `w0`. The rest is as for `plummer`."""
    kroupa = _kroupa(masses, lightest, heaviest)
    depth = _host.number("w0", w0)
    return _draw(
        n, seed, depth, kroupa, (binaries, a_min, a_max), (G, total_mass, virial_radius), scaled, device
    )


def _kroupa(masses: Masses, lightest: float | None, heaviest: float | None) -> tuple[float, float] | None:
    if masses not in ("equal", "kroupa"):
        raise ValueError(f"masses is {masses!r}: choose from equal, kroupa")
    if masses == "kroupa":
        return (
            _host.number("lightest", 0.08 if lightest is None else lightest),
            _host.number("heaviest", 100.0 if heaviest is None else heaviest),
        )
    if lightest is not None or heaviest is not None:
        raise ValueError('lightest and heaviest are for masses="kroupa"')
    return None


def _draw(
    n: int,
    seed: int,
    w0: float | None,
    kroupa: tuple[float, float] | None,
    binaries: tuple[float, float | None, float | None],
    units: tuple[float, float | None, float],
    scaled: bool,
    device: str | None,
) -> Particles:
    if not 2 <= operator.index(n) <= _native.MAX_BODIES:
        raise ValueError(f"n is {n}, and must be from 2 to {_native.MAX_BODIES}")
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"seed is {seed}, and must be from 0 to 2**64 - 1")
    fraction, a_min, a_max = binaries
    axes = _host.number_or("a_min", a_min, None), _host.number_or("a_max", a_max, None)
    G, total_mass, radius = units
    drawn = _native.draw_cluster(
        choose(device, {}, "cpu" if n <= _FEW_BODIES else "auto") if scaled else None,
        n,
        seed,
        w0,
        kroupa,
        (_host.number("binaries", fraction), *axes),
        (
            _host.number("G", G),
            _host.number_or("total_mass", total_mass, None),
            _host.number("virial_radius", radius),
        ),
    )
    return Particles(*drawn)
