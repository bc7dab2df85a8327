"""The map of a device's memory."""

from __future__ import annotations

from dataclasses import dataclass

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


@dataclass(frozen=True, eq=False)
class Curve:
    """The latency of a chain of loads, with a node in every `stride` bytes, against its size."""

    stride: int
    random: bool
    bytes: NDArray[np.int64]
    latency_cycles: Doubles


@dataclass(frozen=True, eq=False)
class MemoryMap:
    """Shared memory if there is any, the levels from the nearest on, and the curves behind them."""

    device: str
    clock_hz: float
    levels: list[Level]
    curves: list[Curve]


def probe(*, max_bytes: int | None = None, max_seconds: float = 20, device: str | None = None) -> MemoryMap:
    """Measure a device's caches, as `mote probe` does. Other work on the device disturbs the results.

    Args:
        max_bytes: The largest working set. The default is 1 GiB on a card and 512 MiB on the CPU.
        max_seconds: No experiment is begun after this long.
        device: What to measure.
    """
    chosen = choose(device)
    hertz, levels, curves = _native.probe(chosen, max_bytes, max_seconds)
    return MemoryMap(
        chosen.name, hertz, [Level(**level) for level in levels], [Curve(**curve) for curve in curves]
    )
