"""What Python adds to a gravity call: `python benchmark.py --device gpu`."""

import argparse
import statistics
import time

import numpy as np

import mote
from mote import _native
from mote._device import choose


def main() -> None:
    """Take turns between the Rust library and the package, in one process, and print their median times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    parser.add_argument("--bodies", type=int, default=100_000)
    parser.add_argument(
        "--massive", type=int, help="how many have mass; with 1, little but conversions is left"
    )
    parser.add_argument("--precision", default="double")
    parser.add_argument("--repeats", type=int, default=51)
    arguments = parser.parse_args()

    mass = np.zeros(arguments.bodies)
    mass[: arguments.massive] = 1 / arguments.bodies
    position, velocity = np.random.default_rng(1).normal(size=(2, arguments.bodies, 3))
    device, options = choose(arguments.device), (4, arguments.precision, 0.0, 1.0, False)

    rust, python = [], []
    for _ in range(arguments.repeats):
        rust.append(_native.time_gravity(device, options, (mass, position, velocity)))
        started = time.perf_counter()
        mote.gravity(mass, position, velocity, precision=arguments.precision, device=arguments.device)
        python.append(time.perf_counter() - started)

    base, whole = statistics.median(rust), statistics.median(python)
    print(f"{arguments.bodies} bodies, order 4 in {arguments.precision} on {device.name}")
    print(f"Rust    {1e3 * base:8.2f} ms")
    print(f"Python  {1e3 * whole:8.2f} ms  ({1e3 * (whole - base):+.2f} ms, {whole / base - 1:+.1%})")


if __name__ == "__main__":
    main()
