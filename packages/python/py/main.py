"""Runs Python extensions for the Brine process at the other end of file descriptor 3."""

import sys

if sys.version_info < (3, 8):  # noqa: UP036
    sys.exit("Python extensions need Python 3.8 or newer. Set python_interpreter.")

from brine_bridge.server import main

main(long_tail="--long-tail" in sys.argv)
