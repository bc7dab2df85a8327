"""What `NBody` and `MD` share."""

from __future__ import annotations

from typing import NoReturn


class Run:
    """An object whose state is on a device and changes, so that a copy could only share it."""

    # `copy.copy`, `copy.deepcopy` and `pickle` all come here.
    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError(
            f"a run of {type(self).__name__} cannot be copied or pickled, since its state is on a device: "
            "start another from what `advance` returns"
        )
