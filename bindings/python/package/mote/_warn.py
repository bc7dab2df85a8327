"""The library's warnings, as Python's."""

import inspect
import warnings


def warn(message: str) -> None:
    """Issue a RuntimeWarning at the line that called into the package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, stacklevel=level)
