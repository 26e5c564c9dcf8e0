"""The H-matrix: its product, its assembly, its growth, and its division among ranks."""

import argparse
import json
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.common import Contestant, NUMAWHY, compared, cpu_seconds_and_peak_bytes, heading, ours, output, race, ratio, results, row, tool
from benchmarks.kernels import fetch_peers

KINDS = ["f64", "packed"]


def by_threads(options: argparse.Namespace, title: str, columns: Sequence[dict[str, str]]) -> None:
    heading(title, *(f"Threads: {threads}" for threads in options.threads))
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def matrix_figures(options: argparse.Namespace, threads: int) -> dict[str, str]:
    common = ["gemv", "--mesh", options.mesh, "--threads", threads, "--time", options.time]
    matrix = results(*common)[0]["matrix"]

    def assembly(impl: str) -> Contestant:
        return lambda: float(results(*common, "--impl", impl)[0]["matrix"]["assembly_seconds"])

    def milliseconds(*more: str) -> Contestant:
        return lambda: 1e3 * ours("step_seconds", *common, *more)()

    read, rate = race(3 * options.rounds, [tool("bench_read", matrix["bytes"], threads, options.time / 4), ours("gbs", *common)])
    blas, product, single = race(options.rounds, [milliseconds("--impl", "blas", "--blas", (options.peers or fetch_peers())[0]),
                                                  milliseconds(), milliseconds("--type", "f32")])
    plain, tuned = race(options.rounds, [assembly("plain"), assembly("tuned")])
    _, peak = cpu_seconds_and_peak_bytes("run", *common, "--sweep", "touch=serial,parallel", "--sweep", "schedule=static,dynamic")

    return {"Product / read-only loop, GB/s": compared(rate, read),
            "Product, `blas` / `tuned`, ms": compared(blas, product),
            "Product, f64 / f32, ms": compared(product, single),
            "Assembly, `plain` / `tuned`, s": compared(plain, tuned),
            "Size of the matrix, and its relative error": f"{matrix['bytes'] / 2**20:.0f} MiB, {matrix['error']:.1e}",
            "Peak memory / size of the matrix, including moves to new pages": f"{peak / matrix['bytes']:.2f}"}


def bench_matrix(options: argparse.Namespace) -> None:
    by_threads(options, Path(options.mesh).name, [matrix_figures(options, threads) for threads in options.threads])


def packed_figures(options: argparse.Namespace, mesh: Sequence[object], threads: int) -> dict[str, str]:
    def trial(workload: str, kind: str, *more: str) -> Any:
        return results(workload, *mesh, "--type", kind, "--threads", threads, "--time", options.time, *more)[0]

    def rounds(isa: str) -> list[list[Any]]:
        turns = [{kind: trial("gemv", kind, "--isa", isa) for kind in KINDS[:: -1 if turn % 2 else 1]} for turn in range(options.rounds)]
        return [[turn[kind] for turn in turns] for kind in KINDS]

    best = rounds("auto")
    whole, packed = (runs[0]["matrix"] for runs in best)
    figures = {"MiB": compared([whole["bytes"] / 2**20], [packed["bytes"] / 2**20]),
               "Error": f"{whole['error']:.1e} / {packed['error']:.1e}"}
    for both in [best] + ([rounds("avx2")] if best[0][0]["knobs"]["isa"] == "avx512" else []):
        figures[f"Product with {both[0][0]['knobs']['isa']}, ms"] = compared(*([1e3 * run["step_seconds"] for run in runs] for runs in both))
    figures["Assembly, s"] = compared(*([run["matrix"]["assembly_seconds"] for run in runs] for runs in best))
    figures["Iterations of the solver"] = " / ".join(str(trial("bicgstab", kind)["solver"]["iterations"]) for kind in KINDS)
    return figures


def bench_packed(options: argparse.Namespace) -> None:
    for name, mesh in (Path(options.mesh).name, ["--mesh", options.mesh]), ("100,000 panels", ["--mesh", "sphere", "--size", "100000"]):
        by_threads(options, f"{name}, f64 / packed", [packed_figures(options, mesh, threads) for threads in options.threads])


def bench_growth(options: argparse.Namespace) -> None:
    heading("Panels of a sphere", "MiB", "Error", "Assembly, s", "Product, ms", "Size, assembly and product over N log² N, relative to the first row")
    sizes = [20000, 50000, 100000, 200000]
    rounds = [[results("gemv", "--mesh", "sphere", "--size", size, "--threads", options.threads[-1], "--time", options.time)[0]
               for size in sizes] for _ in range(options.rounds)]
    first: list[float] = []
    for runs in zip(*rounds):
        matrix = runs[0]["matrix"]
        costs = [matrix["bytes"] / 2**20, statistics.median(run["matrix"]["assembly_seconds"] for run in runs),
                 1e3 * statistics.median(run["step_seconds"] for run in runs)]
        scaled = [cost / (matrix["panels"] * math.log(matrix["panels"]) ** 2) for cost in costs]
        first = first or scaled
        row(f"{matrix['panels']:,}", round(costs[0]), f"{matrix['error']:.1e}", *costs[1:],
            ", ".join(f"{now / then:.2f}" for now, then in zip(scaled, first)))


def bench_ranks(options: argparse.Namespace) -> None:
    def job(ranks: int, threads: int) -> Any:
        return json.loads(output("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", ranks, f"{NUMAWHY}-mpi", "run",
                                 "gemv", "--mesh", options.mesh, "--threads", threads, "--time", 2 * options.time, "--format", "json"))["results"][0]

    heading(Path(options.mesh).name, "Measured")
    apart, together = race(options.rounds, [lambda: float(job(2, 1)["gbs"]), lambda: float(job(1, 2)["gbs"])])
    row("2 ranks of 1 thread / 1 rank of 2 threads, GB/s", f"{statistics.median(apart):.3g} / {statistics.median(together):.3g}: **{ratio(apart, together):.2f}**")
    four = job(4, 1)
    row("The largest share of the matrix on one of 4 ranks", max(rank["bytes"] for rank in four["ranks"]) / float(four["matrix"]["bytes"]))
