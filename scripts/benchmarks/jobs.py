"""What it costs to look at a job: doctor, watch, explain and recordings."""

import argparse
import os
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import BUILD, Contestant, NUMAWHY, cpu_seconds_and_peak_bytes, heading, output, race, ratio, row
from benchmarks.explorer import Screen


def bench_doctor(options: argparse.Namespace) -> None:
    heading("A job of 5,000 threads, 60,000 mappings and 8 GiB", "Measured")
    busy = ["busy"] * len(os.sched_getaffinity(0))
    job = subprocess.Popen([BUILD / "tests" / "victim", "memory=8192", "maps=50000", "idle=5000", *busy])
    try:
        tasks = Path(f"/proc/{job.pid}/task")
        while len(list(tasks.iterdir())) < 5000 + len(busy):
            time.sleep(0.5)
        workers = [tasks / str(tid) for tid in [job.pid, *sorted(int(task.name) for task in tasks.iterdir())[5001:]]]

        def share_of_cpu(seconds: float) -> float:
            def used() -> float:
                return sum(int((worker / "schedstat").read_text().split()[0]) for worker in workers) / 1e9
            before, began = used(), time.monotonic()
            time.sleep(seconds)
            return (used() - before) / (time.monotonic() - began)

        began = time.monotonic()
        output(NUMAWHY, "doctor", job.pid)
        row("Time until `doctor` gives its verdict", f"{time.monotonic() - began:.1f} s")
        screen = Screen("watch", str(job.pid))
        screen.read(10, b"no fault")
        before, alone, watched, delays = screen.cpu_seconds(), [], [], []
        for _ in range(options.rounds):
            screen.process.send_signal(signal.SIGSTOP)
            alone.append(share_of_cpu(1))
            screen.process.send_signal(signal.SIGCONT)
            watched.append(share_of_cpu(5))
            delays.append(screen.seconds_to_show(b"?", b"Help"))
            screen.seconds_to_show(b"?", b"re-pin")
        row("CPU use of `watch`", f"{100 * (screen.cpu_seconds() - before) / (5 * options.rounds):.1f}% of a core")
        row("The job's CPU time while watched, relative to unwatched", f"{statistics.mean(watched) / statistics.mean(alone):.3f}")
        row("Delay of a key in `watch` (slowest)", f"{1e3 * max(delays):.0f} ms")
        screen.close()
    finally:
        job.kill()
        job.wait()


def family(pid: int) -> list[int]:
    children = [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def bench_looking(options: argparse.Namespace) -> None:
    heading("128 busy ranks, a doctor for each, and 1,200 idle processes", "Measured")
    with tempfile.TemporaryDirectory() as directory:
        idle = [subprocess.Popen(["sleep", "3600"]) for _ in range(1200)]
        job = subprocess.Popen(["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "128",
                                NUMAWHY, "doctor", "--record", f"{directory}/%r.jsonl", "--out", f"{directory}/%r.txt", "--",
                                "nice", "-19", str(BUILD / "tests" / "victim"), "busy", "idle=2"])
        try:
            def is_rank(pid: int) -> bool:
                return Path(f"/proc/{pid}/comm").read_text() == "victim\n"

            def doctors_seconds() -> float:
                doctors = [pid for pid in family(job.pid)[1:] if not is_rank(pid)]
                return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in doctors) / 1e9

            while sum(map(is_rank, family(job.pid))) < 128:
                if job.poll() is not None:
                    sys.exit("bench: the ranks do not start")
                time.sleep(0.5)
            time.sleep(10)
            start, began = doctors_seconds(), time.monotonic()
            time.sleep(10 * options.rounds)
            row("CPU use of all doctors together, after the first 10 s", f"{100 * (doctors_seconds() - start) / (time.monotonic() - began):.2f}% of a core")
            row("CPU time of all doctors in the first 10 s, including their start", f"{start:.2f} s")
        finally:
            for process in [job, *idle]:
                process.terminate()
            for process in [job, *idle]:
                process.wait()


def simulate(directory: str, hosts: int, seconds: int, kind: str) -> list[Path]:
    output(BUILD / "tests" / "bench" / "bench_recordings", directory, hosts, seconds, kind)
    return sorted(Path(directory).iterdir())


def bench_recording(options: argparse.Namespace) -> None:
    heading("An hour of 128 ranks, simulated", "Recording, MB", "Lines", "CPU time of `doctor --from`, s")
    for kind, status in ("steady", 0), ("changing", 1):
        with tempfile.TemporaryDirectory() as directory:
            [path] = simulate(directory, 1, 3600, kind)
            times = [cpu_seconds_and_peak_bytes("doctor", "--from", path, expected_status=status)[0] for _ in range(options.rounds)]
            row("A job that stays the same" if kind == "steady" else "A job that keeps changing",
                path.stat().st_size / 1e6, path.read_bytes().count(b"\n"), statistics.median(times))


def bench_merge(options: argparse.Namespace) -> None:
    heading(f"{options.hosts:,} hosts of 128 ranks, simulated", "Peak memory, MB", "CPU time, s")
    with tempfile.TemporaryDirectory() as directory:
        paths = simulate(directory, options.hosts, 1, "changing")
        for form in "text", "json", "csv":
            seconds, peak = cpu_seconds_and_peak_bytes("doctor", "--format", form, "--from", *paths, expected_status=1)
            row(f"`--format {form}`", peak / 1e6, seconds)


def bench_explain(options: argparse.Namespace) -> None:
    def seconds(*command: str) -> Contestant:
        def run() -> float:
            began = time.monotonic()
            subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            return time.monotonic() - began
        return run

    heading("Wall time under explain, relative to that alone", "Alone, s", "`--sampler perf`", "`--sampler preload`", "Alone again (the noise)")
    for program in options.programs or [f"{BUILD}/tests/steps 100 10 40 40"]:
        words = shlex.split(program)
        sampled = [seconds(NUMAWHY, "explain", "--sampler", sampler, "--", *words) for sampler in ("perf", "preload")]
        alone, *others = race(options.rounds, [seconds(*words), *sampled, seconds(*words)])
        row(f"`{program}`", statistics.median(alone), *(f"{ratio(other, alone):.3f}" for other in others))


def bench_sampling(options: argparse.Namespace) -> None:
    heading("An hour of 128 threads, simulated", "Peak memory, MB", "CPU time, s")
    peak, seconds = output(BUILD / "tests" / "bench" / "bench_sampling", 128, 3600).split()
    row("The analysis, without perf's buffers", float(peak) / 1e6, float(seconds))
