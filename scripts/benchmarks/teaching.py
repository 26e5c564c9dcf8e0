"""Whether the model, the WHY, the demonstrations and the saved programs agree with measurements."""

import argparse
import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import BUILD, Contestant, NUMAWHY, ROOT, heading, ours, output, race, ratio, results, row


def bench_model(options: argparse.Namespace) -> None:
    half_of_l2 = int(output("getconf", "LEVEL2_CACHE_SIZE")) // 2048
    workloads = ["axpy", "axpy --size {l2}KiB", "axpy --flops 512", "gemm", "gemv", "bicgstab", "stencil", "stencil --block auto",
                 "spmv", "spmv --rows uneven", "spmv --rows uneven --schedule dynamic", "latency", "sharing", "sharing --pad 128"]
    teams = [(threads, "numa") for threads in options.threads] + [(max(*options.threads, 2), "stacked")]
    ratios: dict[tuple[str, int, str], list[float]] = {(name, *team): [] for name in workloads for team in teams}
    durations = []
    for _ in range(options.rounds):
        began = time.monotonic()
        subprocess.run([NUMAWHY, "calibrate"], check=True, capture_output=True)
        durations.append(time.monotonic() - began)
        for (name, threads, pin), found in ratios.items():
            words = name.format(l2=half_of_l2 * (threads if pin == "numa" else 1)).split()
            result = results(*words, "--threads", threads, "--pin", pin, "--time", 2 * options.time)[0]
            if result["model"]["gbs"]:
                found.append(result["model"]["gbs"] / result["gbs"])
            elif result["model"]["ceilings"]:
                found.append((result.get("latency_ns") or result["increment_ns"]) / result["model"]["ceilings"][0]["rate"])
    heading(f"Predicted / measured speed, after a calibration of {statistics.median(durations):.0f} s",
            *(f"{threads} thread{'s' * (threads > 1)}{' on one CPU' * (pin == 'stacked')}" for threads, pin in teams))
    for name in workloads:
        row("`axpy` on arrays that fill half of L2" if "{l2}" in name else f"`{name}`",
            *(f"{statistics.median(found):.2f}" if (found := ratios[name, threads, pin]) else "no rate" for threads, pin in teams))


def recorded_runs(where: str, commands: Sequence[str]) -> list[str]:
    """The header of a recording, and the last snapshot of each run."""
    script = "".join(f"numawhy run {command} --force --record $file >/dev/null && "
                     + ("head -n 1 $file && " if not index else "") + "tail -n 1 $file\n" for index, command in enumerate(commands))
    script = f'file=$(mktemp)\n{script}rm "$file"'
    if where == "numa" and not Path("/sys/devices/system/node/node3").exists():
        return output(ROOT / "scripts" / "numa-guest", "--timeout", 900, "--with", NUMAWHY, f"exec 2>/dev/null\n{script}").splitlines()
    cpus = sorted(os.sched_getaffinity(0))
    within = [] if where == "numa" else ["taskset", "-c", f"{cpus[0]},{cpus[1]}"]
    with contextlib.ExitStack() as stack:
        if where == "beside":
            stack.callback(stack.enter_context(subprocess.Popen(["taskset", "-c", str(cpus[0]), "sh", "-c", "while :; do :; done"])).kill)
        recorded = output("env", f"PATH={BUILD}:{os.environ['PATH']}", *within, "sh", "-ec", script)
    return recorded.splitlines()


def bench_causes(options: argparse.Namespace) -> None:
    place = ROOT / "tests" / "causes"
    table = [line.split(" | ", 2) for line in (place / "table.txt").read_text().splitlines() if line and line[0] != "#"]
    patterns = {cause: pattern for where, cause, pattern in table if where == "cause"}

    def named_by(why: str) -> str:
        matches = [(match.start(), -match.end(), cause) for cause, pattern in patterns.items() if (match := re.search(pattern, why))]
        return min(matches)[2] if matches else "unknown"

    heading("The cause that WHY names", "Settings tried", "The true cause", "No cause", "A false cause")
    shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
    for calibrated in (False, True):
        if calibrated:
            output(NUMAWHY, "calibrate", *(["--force", "--out", place / "profile.json"] if options.keep else []))
        verdicts = []
        for where in ("alone", "beside", "numa"):
            rows = [(causes.split(), knobs) for kind, causes, knobs in table if kind == where]
            lines = recorded_runs(where, [re.sub(r"(\S+)=", r"--\1 ", knobs) + " --time 1" for _, knobs in rows])
            if options.keep and calibrated:
                (place / f"{where}.jsonl").write_text("".join(f"{line}\n" for line in lines))
            for (causes, knobs), line in zip(rows, lines[1:], strict=True):
                why = json.loads(line)["explanation"]["why"]
                verdicts.append("true" if named_by(why) in causes else "none" if named_by(why) == "unknown" else "false")
                if verdicts[-1] != "true":
                    print(f"{knobs}: {why}", file=sys.stderr)
        row("After a calibration" if calibrated else "Without a calibration", len(verdicts), *map(verdicts.count, ("true", "none", "false")))


def saved_program(directory: str, language: str, arguments: Sequence[object], flags: str = "") -> Contestant:
    """Builds and runs it with the two lines that it begins with."""
    place = Path(tempfile.mkdtemp(dir=directory))
    source = output(NUMAWHY, "plan", *arguments, "--code", language)
    (place / f"{arguments[0]}.{'c' if language == 'c' else 'f90'}").write_text(source)
    build, launch = (source.split(label)[1].splitlines()[0] for label in ("Build:", "Run:"))
    subprocess.run(f"{build} {flags}", shell=True, check=True, cwd=place)
    return lambda: float(subprocess.run(launch, shell=True, check=True, cwd=place, stdout=subprocess.PIPE, text=True).stdout.split()[-2])


def bench_course(options: argparse.Namespace) -> None:
    common = ["--threads", options.threads[-1], "--time", options.time]

    def compare(name: str, above: Contestant, below: Contestant) -> None:
        figures = race(options.rounds, [above, below])
        row(name, *(statistics.median(own) for own in figures), f"**{ratio(*figures):.2f}**")

    def between(name: str, figure: str, workload: str, above: str, below: str) -> None:
        compare(name, *(ours(figure, workload, *knobs.split(), *common) for knobs in (above, below)))

    heading(f"With {options.threads[-1]} threads", "First setting", "Second setting", "First / second")
    between("sharing, ns: `--pad 0` / `--pad 128`", "increment_ns", "sharing", "--pad 0", "--pad 128")
    between("spmv on uneven rows, GFLOP/s: dynamic / static", "gflops", "spmv", "--rows uneven --schedule dynamic", "--rows uneven")
    between("latency, ns: memory / L1", "latency_ns", "latency", "", f"--size {16 * options.threads[-1]}KiB")
    between("axpy, GFLOP/s: `--flops 512` / `--flops 2`", "gflops", "axpy", "--flops 512", "")
    between("stencil, GB/s: `--block auto` / `--block off`", "gbs", "stencil", "--block auto", "")
    with tempfile.TemporaryDirectory() as directory:
        compare("spmv, GFLOP/s: ours / an OpenMP loop at `-O3 -march=native`", ours("gflops", "spmv", *common),
                saved_program(directory, "c", ["spmv", "--threads", options.threads[-1]], "-march=native"))


def bench_listings(options: argparse.Namespace) -> None:
    heading("A saved program's figure / that of `--impl plain`", "`--impl plain`", "C", "Fortran")
    cases = [("axpy", "gbs"), ("axpy --store separate --schedule dynamic", "gbs"), ("axpy --flops 64 --size 1e6", "gflops"), ("gemm --size 768", "gflops"), ("gemm", "gflops"),
             ("stencil", "gbs"), ("stencil --block auto", "gbs"), ("spmv", "gflops"), ("spmv --rows uneven", "gflops"),
             ("spmv --rows uneven --schedule dynamic", "gflops"), ("latency", "latency_ns"), ("latency --size 32KiB", "latency_ns"),
             ("sharing", "increment_ns"), ("sharing --pad 128", "increment_ns")]
    with tempfile.TemporaryDirectory() as directory:
        for words, figure in cases:
            arguments = [*words.split(), "--threads", options.threads[-1]]
            plain = [] if figure.endswith("_ns") else ["--impl", "plain"]  # those have no other code
            own, *saved = race(options.rounds, [ours(figure, *arguments, *plain, "--time", 1),
                                                *(saved_program(directory, language, arguments) for language in ("c", "fortran"))])
            row(f"`{words}`", statistics.median(own), *(f"{ratio(program, own):.2f}" for program in saved))
