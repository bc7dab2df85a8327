"""Drive a cluster's mass loss and supernova kicks from a table, as a stellar evolution code would.

    python examples/stellar_evolution.py

Units are pc, Myr and solar masses. The table's values are only illustrative, and its kicks are dispersions in
km/s along each axis. To plug in a real code, replace `Evolution`.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import mote

G = 0.0044985
KM_PER_S = 1.02271

Numbers = NDArray[np.float64]


class Evolution:
    """Stars that lose mass at a steady rate until they die, and then become remnants with a kick."""

    def __init__(self, table: Path, initial_mass: Numbers) -> None:
        rows = np.genfromtxt(table, delimiter=",", names=True)

        def column(name: str) -> Numbers:
            logarithm = np.interp(np.log(initial_mass), np.log(rows["initial_mass"]), np.log(rows[name]))
            return np.exp(np.asarray(logarithm, np.float64))

        self.initial_mass = initial_mass
        self.lifetime = column("lifetime")
        self.final_mass = column("final_mass")
        self.remnant_mass = column("remnant_mass")
        self.kick = KM_PER_S * np.interp(initial_mass, rows["initial_mass"], rows["kick"])

    def mass_at(self, time: float) -> Numbers:
        """The mass of every star, by its id."""
        alive = self.initial_mass + (self.final_mass - self.initial_mass) * time / self.lifetime
        return np.where(time < self.lifetime, alive, self.remnant_mass)


def evolve(run: mote.NBody, evolution: Evolution, until: float, step: float, seed: int) -> None:
    """Take turns between the orbits and the stars, at every step and at every death."""
    random = np.random.default_rng(seed)
    deaths = evolution.lifetime[evolution.lifetime <= until]
    print("time  stars  mass  bound_mass  r50  supernovae  error")
    for time in np.unique([*np.arange(step, until, step), *deaths, until]):
        velocity = run.advance(time).velocity
        ids = run.ids
        dying = evolution.lifetime[ids] == time
        velocity[dying] += evolution.kick[ids[dying], None] * random.normal(size=(dying.sum(), 3))
        run.change(mass=evolution.mass_at(time)[ids], velocity=velocity)
        run.remove(run.escapers())

        now = run.diagnostics()
        print(
            f"{time:.2f}  {now['stars']}  {now['mass']:.2f}  {now['bound_mass']:.2f}  {now['r50']:.2f}  "
            f"{dying.sum()}  {now['cluster_energy_error']:.1e}"
        )


def main() -> None:
    """Make a cluster, and follow it through its first supernovae."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=1000, help="the number of stars")
    parser.add_argument("--lightest", type=float, default=0.5, help="the least initial mass")
    parser.add_argument("--until", type=float, default=20.0, help="in Myr")
    parser.add_argument(
        "--step", type=float, default=0.5, help="the longest time between updates of the masses"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--table", type=Path, default=Path(__file__).with_suffix(".csv"))
    options = parser.parse_args()

    stars = mote.plummer(
        options.n,
        seed=options.seed,
        masses="kroupa",
        lightest=options.lightest,
        heaviest=60,
        G=G,
        total_mass=None,
        virial_radius=2,
    )
    evolve(
        mote.NBody(*stars, G=G),
        Evolution(options.table, stars.mass),
        options.until,
        options.step,
        options.seed,
    )


if __name__ == "__main__":
    main()
