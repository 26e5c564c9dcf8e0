"""Times what tune finds, on programs whose best setting is known. It needs an idle machine.

usage: tune.py NUMAWHY TUNABLE
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

CORES = len(os.sched_getaffinity(0))
TRIES = 20
# A pasted line may take this much more or less time than tune has said.
TOLERANCE = 0.15


def tune(numawhy: str, command: str, variables: str = "") -> Any:
    line = f"{variables} {numawhy} tune --format json -- {command}"
    done = subprocess.run(line, shell=True, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    return json.loads(done.stdout)


def seconds_of(line: str) -> float:
    began = time.monotonic()
    subprocess.run(line, shell=True, check=True, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
    return time.monotonic() - began


def finds(numawhy: str, name: str, variables: str, command: str, one_thread: bool) -> bool:
    tuned = tune(numawhy, command, variables)
    best = tuned["best"]
    threads = best["knobs"]["threads"]
    pasted = statistics.median(seconds_of(best["line"]) for _ in range(5))
    right = not best["as_given"] and (threads == 1 if one_thread else 2 * threads >= max(CORES, 3))
    right = right and abs(pasted / best["seconds"] - 1) <= TOLERANCE
    print(
        f"{'ok  ' if right else 'FAIL'} {name}: {best['gain']:.2f} times as fast after {tuned['runs']} runs; "
        f"said {best['seconds']:.3f} s, pasted {pasted:.3f} s\n     {best['line']}",
        flush=True,
    )
    return right


def names_no_winner(numawhy: str, command: str) -> bool:
    winners = sum(not tune(numawhy, command)["best"]["as_given"] for _ in range(TRIES))
    print(f"{'ok  ' if winners <= 1 else 'FAIL'} no setting matters: {winners} winners in {TRIES} tries of {command}")
    return winners <= 1


def main() -> int:
    numawhy, tunable = sys.argv[1:3]
    one = "OMP_NUM_THREADS=1"
    work = 400 * CORES
    with tempfile.NamedTemporaryFile("w") as amount:
        print(work, file=amount, flush=True)
        results = [
            finds(numawhy, "compute-bound", one, f"{tunable} compute {work}", False),
            finds(numawhy, "contention", "", f"{tunable} contend 60", True),
            finds(numawhy, "takes -t", one, f"{tunable} option {work} -t {{threads}}", False),
            finds(numawhy, "reads stdin", one, f"{tunable} stdin 1 < {amount.name}", False),
            names_no_winner(numawhy, f"{tunable} steady 200"),
            # Its times scatter by themselves, and it has no threads that could show a setting to be idle.
            names_no_winner(numawhy, "bash -c 'sleep 0.$((100 + RANDOM % 50))'"),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
