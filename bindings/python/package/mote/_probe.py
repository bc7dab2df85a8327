"""The map of a device's memory."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._device import choose
from ._host import Doubles


@dataclass(frozen=True)
class Level:
    """One level of memory. A figure is None if it could not be determined, or if the level has none."""

    name: str
    bytes: int | None
    latency_cycles: float | None
    latency_ns: float | None
    bytes_per_second: float | None
    line_bytes: int | None
    sector_bytes: int | None
    fetch_bytes: int | None
    ways: int | None = None
    lru: bool | None = None


@dataclass(frozen=True)
class Tlb:
    """A cache of address translations. A figure is None if it could not be determined."""

    page_bytes: int | None
    reach_bytes: int | None
    miss_cycles: float | None


@dataclass(frozen=True)
class Banks:
    """The banks of shared memory, and a warp's latency when its lanes are 1, 2, 3 and more words apart."""

    count: int | None
    conflict_cycles: float | None
    cycles_by_stride: list[float]


@dataclass(frozen=True, eq=False)
class Curve:
    """The latency of a chain of loads, with a node in every `stride` bytes, against its size."""

    stride: int
    random: bool
    bytes: NDArray[np.int64]
    latency_cycles: Doubles


@dataclass(frozen=True, eq=False)
class MemoryMap:
    """Shared memory if there is any, the levels from the nearest on, and the curves behind them.

    `paths` are a GPU's other ways to memory, such as the read-only and the constant one.
    """

    device: str
    clock_hz: float
    levels: list[Level]
    curves: list[Curve]
    paths: list[Level] = field(default_factory=list)
    tlbs: list[Tlb] = field(default_factory=list)
    banks: Banks | None = None


def probe(*, max_bytes: int | None = None, max_seconds: float = 20, device: str | None = None) -> MemoryMap:
    """Measure a device's caches, as `mote probe` does. Other work on the device disturbs the results.

    Args:
        max_bytes: The largest working set. The default is 1 GiB on a card and 512 MiB on the CPU.
        max_seconds: No experiment is begun after this long.
        device: What to measure.
    """
    chosen = choose(device)
    found = _native.probe(chosen, max_bytes, max_seconds)
    return MemoryMap(
        chosen.name,
        found["clock_hz"],
        levels=[Level(**level) for level in found["levels"]],
        curves=[Curve(**curve) for curve in found["curves"]],
        paths=[Level(**path) for path in found["paths"]],
        tlbs=[Tlb(**tlb) for tlb in found["tlbs"]],
        banks=Banks(**found["banks"]) if found["banks"] else None,
    )
