"""Running contestants in turns, and printing tables."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / "test"
NUMAWHY = str(BUILD / "numawhy")
Contestant = Callable[[], float]


def output(*command: object) -> str:
    # Settings that make a library choose another CPU's kernels would be unfair to it.
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS_", "BLIS_", "MKL_"))}
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, env=clean).stdout


def results(*arguments: object) -> list[Any]:
    return list(json.loads(output(NUMAWHY, "run", *arguments, "--format", "json"))["results"])


def ours(figure: str, *arguments: object) -> Contestant:
    return lambda: float(results(*arguments)[0][figure])


def tool(name: str, *arguments: object, settings: Sequence[str] = ()) -> Contestant:
    return lambda: float(output("env", *settings, BUILD / "tests" / "bench" / name, *arguments))


def race(rounds: int, contestants: Sequence[Contestant]) -> list[list[float]]:
    """Each contestant's figures, by round. The order turns round every time."""
    figures: list[list[float]] = [[] for _ in contestants]
    for turn in range(rounds):
        for index in range(len(contestants))[:: -1 if turn % 2 else 1]:
            figures[index].append(contestants[index]())
    return figures


def ratio(above: Sequence[float], below: Sequence[float]) -> float:
    return statistics.median(a / b for a, b in zip(above, below))


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def compared(above: Sequence[float], below: Sequence[float]) -> str:
    return f"{statistics.median(above):.3g} / {statistics.median(below):.3g}: **{ratio(above, below):.2f}**"


def cpu_seconds_and_peak_bytes(*arguments: object, expected_status: int = 0) -> tuple[float, float]:
    with subprocess.Popen([NUMAWHY, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != expected_status:
        sys.exit(f"bench: numawhy {arguments[:4]} failed")
    return usage.ru_utime + usage.ru_stime, 1024.0 * int(usage.ru_maxrss)
