"""axpy, gemm and the team of threads, against libraries, OpenMP and the peak."""

import argparse
import random
import shutil
import statistics
import sys
from pathlib import Path

from benchmarks.common import ROOT, heading, ours, output, race, ratio, results, row, tool

CUBES = ["2000", "3000", "4000"]
RANDOM_SHAPES = 20


def against_peers(options: argparse.Namespace, workload: str, kind: str, size: str, threads: int) -> float:
    """Prints a row, and returns our ratio to the best peer."""
    figure = "gbs" if workload == "axpy" else "gflops"
    contestants = [ours(figure, workload, "--type", kind, "--size", size, "--threads", threads, "--time", options.time)]
    settings = [f"BLIS_ARCH_TYPE={options.blis_arch}"] if options.blis_arch else []
    contestants += [tool("bench_peer", peer, workload, kind, size, threads, options.time, settings=settings) for peer in options.peers]
    figures = race(options.rounds, contestants)
    lead = min(ratio(figures[0], peer) for peer in figures[1:])
    row(f"{workload} {kind} {size}", threads, *(statistics.median(own) for own in figures), f"{lead:.2f}")
    return lead


def fetch_peers() -> list[str]:
    prefix = ROOT / "build" / "peers"
    libraries = [prefix / "lib" / "libopenblas.so.0", prefix / "lib" / "libblis.so.4", prefix / "lib" / "libmkl_rt.so"]
    if not all(library.exists() for library in libraries):
        if not shutil.which("micromamba"):
            sys.exit("bench: install micromamba, which fetches the peers, or name them with --peers")
        output("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "libopenblas=0.3.34=*pthreads*", "blis=2.0=*pthreads*", "mkl=2026.1")
    return list(map(str, libraries))


def peers_heading(options: argparse.Namespace, unit: str) -> None:
    options.peers = options.peers or fetch_peers()
    heading(unit, "Threads", "numawhy", *(Path(peer).name.split(".")[0] for peer in options.peers), "Ratio to the fastest library")


def random_shapes(seed: int) -> list[str]:
    """Each side is from 16 to 16,384, evenly in its logarithm; a product takes from 1e6 to 4e10 flops."""
    generator = random.Random(seed)
    shapes: list[str] = []
    while len(shapes) < RANDOM_SHAPES:
        m, n, k = (round(2 ** generator.uniform(4, 14)) for _ in range(3))
        if 1e6 <= 2 * m * n * k <= 4e10:
            shapes.append(f"{m}x{n}x{k}")
    return shapes


def bench_gemm(options: argparse.Namespace) -> None:
    peers_heading(options, "GFLOP/s" if options.sizes else f"GFLOP/s, --seed {options.seed}")
    for threads in options.threads:
        leads = [against_peers(options, "gemm", "f64", size, threads) for size in options.sizes or random_shapes(options.seed)]
        for name, lead in ("Geometric mean", statistics.geometric_mean(leads)), ("The worst", min(leads)):
            row(f"**{name} of these**", threads, "", *("" for _ in options.peers), f"**{lead:.2f}**")
        for size in [] if options.sizes else CUBES:
            against_peers(options, "gemm", "f64", size, threads)


def bench_axpy(options: argparse.Namespace) -> None:
    peers_heading(options, "GB/s")
    half_of_l2 = int(output("getconf", "LEVEL2_CACHE_SIZE")) // 2
    for threads in options.threads:
        for size in "auto", f"{threads * half_of_l2 // 1024}KiB":
            against_peers(options, "axpy", "f64", size, threads)


def bench_kernel(options: argparse.Namespace) -> None:
    heading("The triad, GB/s", "Threads", "As a kernel", "Under OpenMP", "Kernel / OpenMP")
    half_of_l2 = int(output("getconf", "LEVEL2_CACHE_SIZE")) // 2
    for threads in options.threads:
        for name, elements in ("From memory", 2**24), ("From L2", threads * half_of_l2 // 24 // 16 * 16):
            kernel, openmp = race(options.rounds, [
                ours("gbs", "kernel", "--kernel", ROOT / "examples" / "triad.c", "--size", elements, "--threads", threads, "--time", options.time),
                tool("bench_triad", elements, options.time, settings=[f"OMP_NUM_THREADS={threads}", "OMP_PROC_BIND=spread", "OMP_PLACES=cores"])])
            row(name, threads, statistics.median(kernel), statistics.median(openmp), f"{ratio(kernel, openmp):.2f}")


def bench_peak(options: argparse.Namespace) -> None:
    heading("gemm 2048", "Threads", "GFLOP/s", "FMA peak, GFLOP/s", "Share of the peak")
    best = results("gemm", "--size", 1, "--time", 0.01)[0]["knobs"]["isa"]
    for threads in options.threads:
        for kind, isa in [("f64", best), ("f32", best)] + [("f64", "avx2")] * (best == "avx512"):
            runs = results("gemm", "--size", 2048, "--threads", threads, "--isa", isa, "--time", options.time,
                           "--sweep", "type=" + ",".join([kind] * options.rounds))
            rates, peaks = [run["gflops"] for run in runs], [run["gemm"]["peak_gflops"] for run in runs]
            row(f"{kind} {isa}", threads, statistics.median(rates), statistics.median(peaks), f"{ratio(rates, peaks):.2f}")


def bench_step(options: argparse.Namespace) -> None:
    heading("Overhead, ns", "Threads", "numawhy", "libgomp", "libgomp / numawhy")
    for threads in options.threads:
        team, openmp = race(options.rounds, [tool("bench_step", side, threads, options.time) for side in ("team", "openmp")])
        row("An empty step", threads, statistics.median(team), statistics.median(openmp), f"{ratio(openmp, team):.1f}")
