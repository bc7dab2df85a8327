"""Signals, threads, forks and warnings."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import mote
from support import assert_close, cluster, direct_sum, python

# The signal comes from a Python thread, which can only run if the call has released the GIL.
INTERRUPTED = """
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
{before}
threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt as interrupt:
    print("stopped in", __import__("traceback").extract_tb(interrupt.__traceback__)[-1].name)
{after}
"""


@pytest.mark.parametrize(
    ("call", "name"), [("mote.gravity(*bodies, order=8)", "gravity"), ("mote.NBody(*bodies)", "__init__")]
)
def test_ctrl_c_stops_one_big_evaluation(device, call, name):
    after = "print(mote.gravity([1, 1], [[0, 0, 0], [2, 0, 0]]).pot)"
    # Left alone, the CPU and the emulator would take longer than the script is allowed.
    count = 150_000 if device == "emulator" else 1_500_000
    script = INTERRUPTED.format(before=f"bodies = support.cluster({count})", call=call, after=after)
    assert python(script) == f"stopped in {name}\n[-0.5 -0.5]\n"


def test_an_interrupted_nbody_run_goes_on_along_its_orbit():
    bodies = "[1, 0], [[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 1, 0]]"
    # A regularised pair would get there at once.
    before = f"run = mote.NBody({bodies}, order=8, eta=0.02, regularisation=False)"
    after = "t = run.time + 1\nprint(t > 1, np.allclose(run.advance(t).position[1, 0], np.cos(t), atol=1e-3))"
    assert python(INTERRUPTED.format(before=before, call="run.advance(1e15)", after=after)) == (
        "stopped in advance\nTrue True\n"
    )


def test_an_interrupted_md_run_goes_on():
    before = "run = mote.MD(mote.read_run_input(support.SOLUTION))"
    after = "steps = run.steps\nprint(steps > 0, run.advance(steps + 1).step - steps)"
    assert python(INTERRUPTED.format(before=before, call="run.advance(10**12)", after=after)) == (
        "stopped in advance\nTrue 1\n"
    )


def test_ctrl_c_stops_the_probe():
    script = INTERRUPTED.format(before="", call="mote.probe(max_seconds=1e6)", after="")
    assert python(script) == "stopped in probe\n"


def test_threads_may_share_a_device(device):
    clusters = [cluster(200, seed) for seed in range(4)]
    with ThreadPoolExecutor() as pool:
        for bodies, fields in zip(clusters, pool.map(lambda bodies: mote.gravity(*bodies), clusters)):
            assert_close(fields.acc, direct_sum(*bodies)[1], 1e-13)


def test_a_forked_child_is_refused_and_does_not_hang():
    script = """
import os
mote.random(1)
if os.fork() == 0:
    try: mote.gravity(*support.cluster(1000))
    except RuntimeError as error: print(error)
else:
    os.wait()
"""
    assert "`spawn`" in python(script)


def test_falling_back_is_a_warning_at_the_callers_line():
    script = """
import warnings
with warnings.catch_warnings(record=True) as caught:
    mote.gravity([1], [[0, 0, 0]])
print([(warning.category.__name__, warning.filename, str(warning.message)[:18]) for warning in caught])
"""
    without = {name: value for name, value in os.environ.items() if name != "MOTE_DEVICE"}
    output = python(script, env=without | {"CUDA_VISIBLE_DEVICES": ""})
    assert output == "[('RuntimeWarning', '<string>', 'running on the CPU')]\n"
