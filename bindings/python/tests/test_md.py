from pathlib import Path

import numpy as np
import pytest

import mote
from support import ROOT, SOLUTION, assert_close


def test_a_system_shows_its_atoms():
    system = mote.read_run_input(SOLUTION)
    lines = (ROOT / "tests/tpr/fixtures/solution.gro").read_text().splitlines()
    assert system.names.tolist() == [line[10:15].strip() for line in lines[2:-1]]
    assert_close(system.positions, [[float(x) for x in line[20:44].split()] for line in lines[2:-1]], 1e-6)
    assert_close(system.box.diagonal(), [float(length) for length in lines[-1].split()[:3]], 1e-6)
    assert system.masses[system.names == "OW"] == pytest.approx(16, abs=0.01)
    assert abs(system.charges.sum()) < 1e-5 < system.charges.max()
    with pytest.raises(ValueError, match="read-only"):
        system.charges[0] = 1


def test_energies_are_those_of_the_command(device, command):
    report = command("energy", SOLUTION, "--deterministic", "--forces", "forces.npy")
    found = mote.energy(mote.read_run_input(SOLUTION), deterministic=True)
    assert (found.energies, found.virial.tolist()) == (report["energies"], report["virial"])
    np.testing.assert_array_equal(found.forces, np.load("forces.npy"))


def test_the_force_is_the_slope_of_the_energy_of_changed_positions():
    system = mote.read_run_input(SOLUTION)
    forces, start = mote.energy(system).forces, system.positions
    move = 1e-3 * forces / np.linalg.norm(forces)
    energies = []
    for sign in (-1, 1):
        system.positions = start + sign * move
        energies.append(mote.energy(system).energies["Potential"])
    assert energies[0] - energies[1] == pytest.approx(2 * (forces * move).sum(), rel=1e-2)


def test_a_run_is_that_of_the_command(command):
    report = command("md", SOLUTION, "--steps", 20, "--deterministic", "-o", "run")
    system = mote.read_run_input(SOLUTION)
    frame = mote.MD(system, deterministic=True).advance(20)
    assert (frame.step, frame.time, frame.converged) == (20, pytest.approx(20 * system.dt), None)
    assert report["energies"]
    assert {name: frame.energies[name] for name in report["energies"]} == report["energies"]
    # The file ends with its positions and velocities.
    state = np.stack([frame.positions, frame.velocities])
    assert Path("run/final.trr").read_bytes().endswith(state.astype(">f4").tobytes())


def test_free_atoms_fly_at_the_velocities_that_they_are_given(device):
    system = mote.read_run_input(ROOT / "tests/md/fixtures/gas.tpr")
    start = mote.MD(system).advance(0)
    system.velocities = -start.velocities
    run = mote.MD(system)
    assert_close(run.advance(0).velocities, -start.velocities, 1e-5)
    assert_close(run.advance(1).positions - start.positions, system.dt * system.velocities, 1e-3)


def test_a_step_can_be_seen_again_but_not_gone_back_to():
    run = mote.MD(mote.read_run_input(SOLUTION))
    assert run.steps == 0
    first = run.advance(3)
    np.testing.assert_array_equal(run.advance(3).positions, first.positions)
    assert (run.steps, run.advance(4).step, run.steps) == (3, 4, 4)
    with pytest.raises(ValueError, match="taken 4 steps, and cannot go back to 3"):
        run.advance(3)


def test_a_minimisation_ends_where_the_command_does(command):
    path = Path("argon.toml")
    command("init", "lj-fluid", "-n", 256, "-o", path)
    molecules = path.read_text().split("[run]")[0]
    path.write_text(molecules + '[run]\nintegrator = "steep"\nsteps = 2000\nforce-tolerance = 1e-9\n')
    report = command("md", path, "--steps", 2000, "--deterministic", "-o", "run")
    run = mote.MD(mote.read_run_input(path), deterministic=True)
    frame = run.advance(2000)
    assert (frame.converged, frame.velocities) == (report["minimum"]["converged"], None)
    assert frame.energies["Potential"] == report["minimum"]["potential"]
    assert frame.step == run.advance(3000).step == report["steps"] < 2000


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("positions", np.zeros((2, 3)), r"positions must have shape \(536, 3\), not \(2, 3\)"),
        ("velocities", np.full((536, 3), np.inf), r"velocities\[0\] is .* not finite"),
        ("box", np.eye(3), "too long for the box"),
    ],
)
def test_a_bad_state_is_named(name, value, message):
    system = mote.read_run_input(SOLUTION)
    setattr(system, name, value)
    with pytest.raises(ValueError, match=message):
        mote.MD(system)


def test_a_blow_up_is_an_error():
    system = mote.read_run_input(ROOT / "tests/md/fixtures/gas.tpr")
    system.velocities[0] = 1e6
    with pytest.raises(ArithmeticError, match="blew up"):
        mote.MD(system).advance(100)


def test_what_mote_lacks_is_refused_by_name():
    with pytest.raises(ValueError, match="Buckingham"):
        mote.MD(mote.read_run_input(ROOT / "tests/tpr/fixtures/buckingham.tpr"))


def test_a_path_is_no_system():
    with pytest.raises(TypeError, match="read_run_input"):
        mote.MD(SOLUTION)


def test_the_mesh_grows_with_a_stretched_box(command, tmp_path):
    command("init", "water", "-n", 648, "-o", "water.toml")
    system = mote.read_run_input("water.toml")
    system.box[2] *= 4
    lines = (tmp_path / "water.gro").read_text().splitlines()
    lines[-1] = " ".join(map(str, system.box.diagonal()))
    (tmp_path / "water.gro").write_text("\n".join(lines) + "\n")
    wanted = mote.energy(mote.read_run_input("water.toml"))
    assert_close(mote.energy(system).forces, wanted.forces, 1e-3)

    system.box[2] *= 1e4
    with pytest.raises(ValueError, match="grid points"):
        mote.energy(system)


def test_short_range_forces_warn_of_virtual_sites():
    system = mote.read_run_input(ROOT / "tests/listed/fixtures/fixed.tpr")
    with pytest.warns(RuntimeWarning, match="virtual sites"):
        mote.Nonbonded.from_run_input(system)
