import numpy as np
import pytest

import mote


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("plummer", {}),
        ("plummer", {"masses": "kroupa", "lightest": 0.2, "heaviest": 9, "G": 2, "total_mass": 3}),
        ("king", {"w0": 4, "seed": 5, "binaries": 0.5, "a_min": 1e-4, "a_max": 1e-3, "virial_radius": 2}),
    ],
)
def test_a_cluster_is_that_of_the_command(command, model, options):
    flags = [word for name, value in options.items() for word in ("--" + name.replace("_", "-"), value)]
    command("init", model, "-n", 20, *flags, "-o", "stars.npy")
    np.testing.assert_array_equal(np.column_stack(getattr(mote, model)(20, **options)), np.load("stars.npy"))


def test_masses_may_stay_in_solar_masses_and_energies_as_they_fall(command):
    report = command("init", "plummer", "-n", 50, "--masses", "kroupa", "--unscaled", "-o", "stars.npy")
    mass, position, _ = mote.plummer(50, masses="kroupa", total_mass=None, scaled=False)
    assert mass.sum() == pytest.approx(report["solar_masses"], rel=1e-14)
    np.testing.assert_array_equal(position, np.load("stars.npy")[:, 1:4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 1}, "n is 1"),
        ({"seed": -1}, "seed is -1"),
        ({"masses": "salpeter"}, "choose from"),
        ({"lightest": 1}, "kroupa"),
        ({"binaries": 2}, "from 0 to 1"),
        ({"w0": 99}, "99"),
        ({"total_mass": 0}, "total mass"),
    ],
)
def test_values_out_of_range_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mote.king(**options)
