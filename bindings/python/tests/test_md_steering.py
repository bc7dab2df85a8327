import subprocess
from pathlib import Path

import numpy as np
import pytest

import mote
from support import MOTE, ROOT, SOLUTION

COUPLED = ROOT / "tests/md/fixtures/berendsen.tpr"
PERTURBED = ROOT / "tests/tpr/fixtures/free_energy.tpr"


def wall(positions, box):
    """Pushes every atom along z, towards the middle of the box."""
    forces = np.zeros_like(positions)
    offsets = positions[:, 2] - box[2, 2] / 2
    forces[:, 2] = -10 * offsets
    return forces, 5 * (offsets**2).sum(), np.diag([1.0, 2.0, 3.0])


def test_a_function_adds_its_forces_energy_and_virial(device):
    system = mote.read_run_input(SOLUTION)
    seen = []
    plain = mote.MD(system).advance(0)
    frame = mote.MD(system, forces=lambda *state: seen.append(wall(*state)) or seen[-1]).advance(0)
    forces, energy, _ = seen[-1]
    np.testing.assert_allclose(frame.forces - plain.forces, forces, atol=0.01)
    assert frame.energies["External"] == energy
    assert frame.energies["Potential"] - plain.energies["Potential"] == pytest.approx(energy, abs=0.02)

    virial = np.diag([10.0, 20.0, 30.0])
    frame = mote.MD(system, forces=lambda positions, _: (0 * positions, 0, virial)).advance(0)
    gains = [frame.energies[f"Vir-{axes}"] - plain.energies[f"Vir-{axes}"] for axes in ("XX", "YY", "ZZ")]
    assert gains == pytest.approx(virial.diagonal(), abs=0.2)


def test_a_function_can_work_in_another_library_s_arrays(library):
    system = mote.read_run_input(SOLUTION)
    buffer = library.put(np.zeros((len(system.masses), 3)))

    def in_library(positions, box):
        assert positions is buffer
        forces, *totals = wall(library.get(positions), box)
        return library.put(forces.T.copy()).T, *totals

    wanted = mote.MD(system, deterministic=True, forces=wall).advance(4)
    found = mote.MD(system, deterministic=True, forces=in_library, positions=buffer).advance(4)
    np.testing.assert_array_equal(found.positions, wanted.positions)
    assert found.energies == wanted.energies


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda positions, box: 1 / 0, ZeroDivisionError, "division"),
        (lambda positions, box: (positions[1:], 0, box), ValueError, "shape"),
        (lambda positions, box: positions, ValueError, "under a barostat"),
    ],
)
def test_a_function_s_fault_is_raised_and_ends_the_run(function, error, words):
    run = mote.MD(mote.read_run_input(ROOT / "tests/md/fixtures/swinging.tpr"), forces=function)
    for _ in range(2):
        with pytest.raises(error, match=words):
            run.advance(3)


def test_a_state_that_is_set_is_the_next_frame_s():
    run = mote.MD(mote.read_run_input(COUPLED))
    first = run.advance(3)
    run.advance(9)
    run.set_state(positions=first.positions, velocities=first.velocities, box=first.box)
    assert run.steps == 10
    again = run.advance(10)
    np.testing.assert_array_equal(again.velocities, first.velocities)
    assert again.energies["Potential"] == pytest.approx(first.energies["Potential"], abs=0.05)
    with pytest.raises(ValueError, match="shape"):
        run.set_state(positions=first.positions[1:])
    with pytest.raises(ValueError, match="too coarse"):
        run.set_state(positions=first.positions, box=1.3 * first.box)


def test_a_minimisation_needs_a_function_s_energy():
    system = mote.read_run_input(ROOT / "tests/md/fixtures/descent.tpr")
    with pytest.raises(ValueError, match="in a minimisation"):
        mote.MD(system, forces=lambda positions, _: positions).advance(1)
    run = mote.MD(system, forces=wall)
    assert run.advance(0).energies["Potential"] > run.advance(20).energies["Potential"]


def test_the_thermostat_follows_a_new_temperature():
    ends = []
    for temperature in (50, 900):
        run = mote.MD(mote.read_run_input(COUPLED))
        run.set_temperature(temperature)
        ends.append(run.advance(200).energies["Temperature"])
    assert ends[0] < 250
    assert ends[1] > 600
    with pytest.raises(ValueError, match="no lambda"):
        run.set_lambda(0.5)


def test_lambda_changes_the_potential_by_its_derivative():
    system = mote.read_run_input(PERTURBED)
    energies = []
    for value in (0.25, 0.3, 0.35):
        run = mote.MD(system)
        run.set_lambda(value)
        energies.append(run.advance(0).energies)
    slope = (energies[2]["Potential"] - energies[0]["Potential"]) / 0.1
    assert abs(slope) > 1
    assert energies[1]["dVremain/dl"] == pytest.approx(slope, rel=0.01, abs=0.05)
    with pytest.raises(ValueError, match="from 0 to 1"):
        run.set_lambda(2)


def test_the_files_are_those_of_mdrun():
    flags = ["-s", COUPLED, "-deffnm", "command", "-reprod", "-nsteps", "12"]
    subprocess.run([MOTE, "mdrun", *flags], check=True, capture_output=True)
    with mote.MD(mote.read_run_input(COUPLED), deterministic=True, output="own") as run:
        run.advance(5)
        run.advance(12)
    for extension in ("trr", "gro"):
        assert Path(f"own.{extension}").read_bytes() == Path(f"command.{extension}").read_bytes()
    assert "Finished" in Path("own.log").read_text()
    with pytest.raises(ValueError, match="closed"):
        run.advance(20)
    subprocess.run([MOTE, "mdrun", "-s", COUPLED, "-deffnm", "own", "-reprod", "-cpi"], check=True)


def test_an_ensemble_gives_each_run_its_own_bits_and_outlives_a_blow_up(device):
    systems = [mote.read_run_input(path) for path in (COUPLED, SOLUTION, SOLUTION)]
    systems[1].velocities = 1e4 * np.random.default_rng(1).normal(size=systems[1].positions.shape)
    with mote.Ensemble(systems, deterministic=True, outputs=["a", "b", "c"]) as ensemble:
        with pytest.warns(RuntimeWarning, match="run 1 has stopped"):
            ensemble.advance(2)
        frames = ensemble.advance(4)
    assert frames[1] is None
    assert list(ensemble.errors) == [1]
    for number, name in ((0, "a"), (2, "c")):
        with mote.MD(systems[number], deterministic=True, output="alone" + name) as alone:
            alone.advance(2)
            np.testing.assert_array_equal(alone.advance(4).positions, frames[number].positions)
        assert Path(f"{name}.gro").exists()
    with pytest.raises(ValueError, match="different names"):
        mote.Ensemble(systems, outputs=["a", "./a", "c"])
