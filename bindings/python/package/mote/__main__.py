"""The `mote` command, which is also `python -m mote`."""

import signal
import sys

from . import _native


def main() -> int:
    """Run the program on this process's arguments, and return its exit status."""
    # Python's handler only leaves a note, which nobody would read until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main([sys.executable, "-m", "mote"], sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
