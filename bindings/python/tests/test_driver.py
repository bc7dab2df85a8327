"""What the package asks of the driver for arrays on a card, shown with a stand-in that records it."""

import os
import subprocess

import pytest

from support import TESTS, python

PRELUDE = """
import ctypes, foreign
def on_card(values, card=0):
    array = foreign.CardArray(values)
    array.card = card
    return array
"""

GRAVITY = "mote.gravity(*map(on_card, support.cluster(100_000)), order=6)"
RANDOM = "mote.random(distribution='normal', out=on_card(np.zeros(100_000)))"
NONBONDED = """
positions, options = support.liquid(40)
pairs = mote.Nonbonded(positions, **options)
print("start 0", flush=True)
pairs.evaluate(on_card(positions))
"""


@pytest.fixture
def recorded(tmp_path):
    def output_of(script, *flags):
        source = TESTS / "recording_driver.c"
        subprocess.check_call(["cc", "-shared", "-fPIC", "-o", "libcuda.so.1", source, *flags])
        return python(
            PRELUDE + script, env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "MOTE_DEVICE": "auto"}
        )

    return output_of


@pytest.mark.parametrize(
    ("script", "arrays"), [(GRAVITY, 7), (NONBONDED, 2), (RANDOM, 1)], ids=["gravity", "nonbonded", "random"]
)
def test_owners_are_asked_to_hold_up_the_stream_and_data_stays_on_the_card(recorded, script, arrays):
    output = recorded(script)
    assert output.startswith("primary 0\n")
    calls = [line.split() for line in output.split("start 0\n")[-1].splitlines() if line != "primary 0"]
    kinds = [kind for kind, _ in calls]
    assert kinds[:arrays] == ["wait"] * arrays
    assert "wait" not in kinds[arrays:]
    assert "launch" in kinds
    assert kinds[-1] == "synchronize"
    assert {number for kind, number in calls if kind != "copy"} == {str(0x5001)}
    # Far less than a byte a particle.
    assert sum(int(number) for kind, number in calls if kind == "copy") < 20_000


def test_auto_takes_the_card_of_the_arrays(recorded):
    output = recorded("mote.random(out=on_card(np.zeros(8, 'u4'), card=1))")
    assert output.splitlines()[:2] == ["primary 1", f"wait {0x5002}"]


def test_results_go_to_the_card_of_the_arrays_and_not_the_current_one(recorded):
    script = """
with foreign.Card(1):
    bodies = [foreign.CuPyLikeArray(values) for values in support.cluster(9)]
print(mote.gravity(*bodies).acc.card, foreign.Card.current)
"""
    assert recorded(script).splitlines()[-1] == "1 0"


def test_the_callers_context_is_left_alone(recorded):
    script = NONBONDED + "del pairs\nprint(ctypes.CDLL('libcuda.so.1').current_context())"
    assert recorded(script).splitlines()[-1] == "0"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("on_card(mass), position", "position is on the host"),
        ("on_card(mass), on_card(position, card=1)", "position is on gpu:1"),
        ("on_card(mass), on_card(position), device='gpu:1'", "on the device, gpu:1"),
        ("on_card(mass), on_card(position), device='cpu'", "on the device, cpu"),
        # This library's new arrays are always on card 0.
        ("on_card(mass, card=1), on_card(position, card=1)", "pot is on gpu:0, and the device is gpu:1"),
    ],
)
def test_arrays_elsewhere_are_refused_before_any_launch(recorded, call, message):
    script = (
        f"mass, position, _ = support.cluster(9)\ntry: mote.gravity({call})\nexcept ValueError as e: print(e)"
    )
    output = recorded(script)
    assert message in output
    assert "launch" not in output


def test_a_negated_view_is_refused(recorded):
    script = """
mass, position, _ = map(on_card, support.cluster(9))
position.is_neg = lambda: True
try: mote.gravity(mass, position)
except ValueError as error: print(error)
"""
    assert "position is a negated view" in recorded(script)


def test_a_panic_is_an_exception_and_the_interpreter_goes_on(recorded):
    # The bindings panic when the driver lacks a function.
    script = f"try: {RANDOM}\nexcept RuntimeError as error: print(error)\nprint(mote.random(1, device='cpu'))"
    output = recorded(script, "-DCANNOT_LAUNCH")
    assert "mote panicked" in output
    assert output.endswith(f"[{0x6627E8D5}]\n")
