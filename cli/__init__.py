"""The command line: parses arguments, calls one function, prints."""

import gc
import signal
import sys
from io import TextIOWrapper


def main() -> None:
    from fingen.cli.commands import app

    # Python's default would sweep the libraries' classes hundreds of times while they load.
    gc.set_threshold(1_000_000, 100, 100)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as clean an end as Ctrl-C
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an asset may have any name
    try:
        app(prog_name="fingen")
    finally:
        gc.freeze()  # or the interpreter sweeps them all again on the way out
