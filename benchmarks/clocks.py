"""How the benchmarks time a call or a command, and the table that they print."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

FINGEN = Path(sys.executable).with_name("fingen")
LONG_ENOUGH = 2.0  # seconds, after which a call is not repeated

Work = Callable[[], object]


def seconds(work: Work, repeats: int = 3) -> float:
    """The best of some runs."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < LONG_ENOUGH:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


@dataclass(frozen=True)
class Finished:
    printed: dict
    progress: str
    seconds: float
    peak_gb: float


def command(*arguments: object) -> Finished:
    """Runs `fingen` with `--json`. A rejection by the gate is a result, and an error is not."""
    began, line = time.perf_counter(), [FINGEN, *map(str, arguments), "--json"]
    with TemporaryFile("w+") as out, TemporaryFile("w+") as progress:
        process = subprocess.Popen(line, stdout=out, stderr=progress)
        _, status, usage = os.wait4(process.pid, 0)
        spent, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        out.seek(0)
        progress.seek(0)
        if process.returncode not in (0, 3):
            raise SystemExit(f"{line} failed: {progress.read()}")
        return Finished(json.load(out), progress.read(), spent, usage.ru_maxrss / 2**20)


@dataclass(frozen=True)
class Timing:
    name: str
    ours: float
    peer: str = ""
    theirs: float | None = None


def print_table(small: Iterable[Timing], large: Iterable[Timing]) -> None:
    """In Markdown, as docs/benchmarks.md has it. Progress goes to standard error."""
    rows: dict[tuple[str, str], list[str]] = {}
    for size, timings in enumerate((small, large)):
        for timing in timings:
            print(timing, file=sys.stderr, flush=True)
            cells = rows.setdefault((timing.name, timing.peer), [""] * 4)
            cells[2 * size : 2 * size + 2] = map(_shown, (timing.ours, timing.theirs))
    print("| Seconds | Peer | Small | The peer | Large | The peer |\n" + "|---" * 6 + "|")
    for (name, peer), cells in rows.items():
        print("| " + " | ".join([name, peer, *cells]) + " |")


def _shown(spent: float | None) -> str:
    return "" if spent is None else f"{spent:.2g}" if spent < 10 else f"{spent:.0f}"
