import pytest

import mote


def test_the_emulators_map_is_that_of_the_command(command):
    report = command("probe", "--device", "emulator", "--max-bytes", 65536)
    with pytest.warns(RuntimeWarning, match="the emulator has no caches"):
        found = mote.probe(max_bytes=65536, device="emulator")
    assert found.device == report["device"]
    assert [(level.name, level.bytes, level.latency_cycles) for level in found.levels] == [
        (level["name"], level["bytes"], level["latency_cycles"]) for level in report["levels"]
    ]
    assert [path.name for path in found.paths] == [path["name"] for path in report["paths"]]
    assert (found.tlbs, found.banks.cycles_by_stride) == ([], report["banks"]["cycles_by_stride"])
    curve, wanted = found.curves[0], report["curves"][0]
    assert (curve.stride, curve.bytes.tolist()) == (wanted["stride"], wanted["bytes"])
    assert curve.latency_cycles == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize(
    ("options", "message"), [({"max_bytes": 1}, "64 KiB"), ({"max_seconds": -1}, "zero or")]
)
def test_bad_limits_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        mote.probe(**options)
