"""GPU particle simulation. Without an NVIDIA driver it runs on the CPU.

Whatever computes takes a `device`: "auto", "gpu", "gpu:N", "cpu" or "emulator". The default is MOTE_DEVICE,
or else "auto", which is the card that the arrays are on, the first card, or with a warning the CPU.
"""

from ._gravity import Fields, Particles, gravity, read_particles
from ._init import king, plummer
from ._md import MD, Ensemble, Frame, energy
from ._native import VERSION as _VERSION
from ._nbody import Event, NBody
from ._nonbonded import Evaluation, Nonbonded
from ._probe import Banks, Curve, Level, MemoryMap, Tlb, probe
from ._random import random
from ._run_input import RunInput, read_run_input

__version__ = _VERSION

__all__ = [
    "MD",
    "Banks",
    "Curve",
    "Ensemble",
    "Evaluation",
    "Event",
    "Fields",
    "Frame",
    "Level",
    "MemoryMap",
    "NBody",
    "Nonbonded",
    "Particles",
    "RunInput",
    "Tlb",
    "energy",
    "gravity",
    "king",
    "plummer",
    "probe",
    "random",
    "read_particles",
    "read_run_input",
]
