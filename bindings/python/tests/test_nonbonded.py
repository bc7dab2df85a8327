import math

import numpy as np
import pytest

import mote
from support import SOLUTION, assert_close, liquid

COULOMB_CONSTANT = 138.93545764438198


def plain_sums(positions, box, cutoff, sigma, epsilon, types, charges, coulomb):
    """Shifted Lennard-Jones terms and a conducting reaction field, over all pairs."""
    apart = positions[:, None] - positions
    apart -= box * np.round(apart / box)
    r = np.linalg.norm(apart, axis=2) + np.diag(np.full(len(positions), 2 * cutoff))
    inside = r < cutoff
    sigma, epsilon = np.take(sigma, types), np.take(epsilon, types)
    sigma, depth = (sigma[:, None] + sigma) / 2, 4 * np.sqrt(np.outer(epsilon, epsilon))
    product = COULOMB_CONSTANT * np.outer(charges, charges)

    def lennard_jones(r):
        return depth * ((sigma / r) ** 12 - (sigma / r) ** 6)

    field = product * (1 / r + r**2 / (2 * cutoff**3) - 1.5 / cutoff)
    energies = {
        "LJ (SR)": (lennard_jones(r) - lennard_jones(cutoff))[inside].sum() / 2,
        "Coulomb (SR)": field[inside].sum() / 2 - 0.75 / cutoff * product.trace(),
    }
    push = depth * (12 * (sigma / r) ** 12 - 6 * (sigma / r) ** 6) / r**2 + product * (r**-3 - cutoff**-3)
    forces = (push * inside)[..., None] * apart
    return energies, -np.einsum("ijk,ijl->kl", apart, forces) / 4, forces.sum(axis=1)


def test_forces_energies_and_virial_match_plain_sums_as_atoms_move(device):
    start, options = liquid()
    pairs = mote.Nonbonded(start, **options)
    for positions in (start, liquid(seed=2)[0] + 7.3):
        energies, virial, forces = plain_sums(positions, **options)
        found = pairs.evaluate(positions)
        assert found.energies == pytest.approx(energies, rel=1e-5)
        assert_close(found.virial, virial, 1e-5)
        assert_close(found.forces, forces, 1e-4)
        assert_close(pairs.forces(positions.tolist()), forces, 1e-4)


PAIR = {"positions": [[0, 0, 0], [0.5, 0, 0]], "box": 3 * np.eye(3), "cutoff": 1, "sigma": 0.4, "epsilon": 1}
UNIT_CHARGES = {"charges": [1, 1], "coulomb_constant": 1, "epsilon": 0, "modifier": "none"}
WELL = 4 * (0.8**12 - 0.8**6)


@pytest.mark.parametrize(
    ("options", "energy"),
    [
        ({"modifier": "none"}, WELL),
        ({}, WELL - 4 * (0.4**12 - 0.4**6)),
        ({"modifier": "potential-switch", "switch": 0}, WELL / 2),
        ({"exclusions": [(1, 0)]}, 0),
        (
            {
                "modifier": "none",
                "sigma": [0.2, 0.8],
                "epsilon": [4, 0.25],
                "types": [0, 1],
                "combination": "geometric",
            },
            WELL,
        ),
        (UNIT_CHARGES | {"coulomb": "cutoff"}, 2),
        (UNIT_CHARGES | {"coulomb": "reaction-field", "epsilon_rf": 4}, 2 + 1 / 12 - 2 * 4 / 3),
        (
            UNIT_CHARGES | {"coulomb": "ewald", "ewald_rtol": math.erfc(2)},
            2 * math.erfc(1) - 4 / math.pi**0.5,
        ),
    ],
)
def test_each_option_has_its_closed_form(options, energy):
    found = mote.Nonbonded(**PAIR | options).evaluate(PAIR["positions"])
    assert sum(found.energies.values()) == pytest.approx(energy, rel=1e-5)


def test_a_run_input_gives_the_terms_of_the_command(device, command):
    report = command(
        "energy", SOLUTION, "--terms", "short-range", "--deterministic", "--forces", "forces.npy"
    )
    system = mote.read_run_input(SOLUTION)
    out = np.empty((3, len(system.masses))).T
    found = mote.Nonbonded.from_run_input(system, deterministic=True).evaluate(system.positions, out=out)
    assert (found.energies, found.virial.tolist()) == (report["energies"], report["virial"])
    assert found.forces is out
    np.testing.assert_array_equal(out, np.load("forces.npy"))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"positions": [0, 0, 0]}, ValueError, r"positions must have shape \(N, 3\), not \(3,\)"),
        ({"cutoff": 2}, ValueError, "too long for the box"),
        ({"charges": [1, 1]}, ValueError, "charges and coulomb go together"),
        ({"charges": [1], "coulomb": "ewald"}, ValueError, r"charges must have shape \(2,\)"),
        ({"sigma": [1, 1], "epsilon": [1, 1]}, ValueError, "need types"),
        ({"types": [0, 1]}, ValueError, "atom 1 has type 1"),
        ({"types": [0, 2**32]}, ValueError, "no index"),
        ({"types": [0, 0.5]}, TypeError, "integers"),
        ({"exclusions": [0, 1]}, ValueError, r"exclusions must have shape \(M, 2\)"),
        ({"box": 3}, ValueError, r"box must have shape \(3,\) or \(3, 3\)"),
        ({"cutoff": [1, 1]}, ValueError, "cutoff must be one number"),
        ({"sigma": np.ma.masked}, ValueError, "sigma has masked elements"),
        (UNIT_CHARGES | {"coulomb": "ewald", "epsilon_rf": 5}, ValueError, "epsilon_rf goes with"),
        (UNIT_CHARGES | {"coulomb": "cutoff", "ewald_rtol": 0.1}, ValueError, "ewald_rtol goes with"),
        (UNIT_CHARGES | {"coulomb": "ewald", "ewald_rtol": 0}, ValueError, "between 0 and 1"),
        ({"charges": [1, 1], "coulomb": "none"}, ValueError, "charges and coulomb go together"),
        ({"coulomb_constant": 1}, ValueError, "coulomb_constant goes with charges"),
        ({"switch": 0.5}, ValueError, "switch goes with"),
        ({"modifier": "force-switch"}, ValueError, "switch goes with"),
    ],
)
def test_bad_input_is_named(changes, error, message):
    with pytest.raises(error, match=message):
        mote.Nonbonded(**PAIR | changes)


def test_bad_positions_are_named():
    pairs = mote.Nonbonded(**PAIR)
    with pytest.raises(ValueError, match=r"positions must have shape \(2, 3\), not \(3, 3\)"):
        pairs.forces(np.eye(3))
    with pytest.raises(ValueError, match=r"atoms 0 and 1 .* overlap"):
        pairs.forces(np.ones((2, 3)))
