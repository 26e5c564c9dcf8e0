"""How fast the screen answers, and what it costs."""

import argparse
import contextlib
import fcntl
import json
import os
import pty
import select
import signal
import statistics
import struct
import subprocess
import termios
import time
from pathlib import Path

from benchmarks.common import BUILD, NUMAWHY, heading, ours, race, ratio, row


class Screen:
    """The explorer in a pseudo-terminal. Its size is in rows and columns."""

    def __init__(self, *arguments: str, size: tuple[int, int] = (36, 120)) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))
        self.began = time.monotonic()
        self.process = subprocess.Popen([NUMAWHY, *arguments], stdin=slave, stdout=slave,
                                        env={**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})
        os.close(slave)

    def read(self, seconds: float, until: bytes = b"") -> bytes:
        seen, end = b"", time.monotonic() + seconds
        while not (until and until in seen) and select.select([self.master], [], [], max(end - time.monotonic(), 0))[0]:
            seen += os.read(self.master, 1 << 16)
        if until not in seen:
            raise TimeoutError(f"the screen never showed {until!r}")
        return seen

    def seconds_to_show(self, keys: bytes, shown: bytes) -> float:
        began = time.monotonic()
        os.write(self.master, keys)
        self.read(10, shown)
        return time.monotonic() - began

    def cpu_seconds(self) -> float:
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def close(self) -> None:
        os.write(self.master, b"q")
        while self.process.poll() is None:  # a large screen may not fit the terminal's buffer
            with contextlib.suppress(OSError):
                self.read(0.01)
        os.close(self.master)


def rate_on_screen(workload: str, seconds: float, stalled: bool = False) -> float:
    screen = Screen(workload, "--theme", "mono")
    screen.read(30, "▸".encode())
    os.write(screen.master, b"\x13\f" if stalled else b"\f")  # Ctrl-S
    screen.read(seconds)
    os.write(screen.master, b"\x11")
    screen.read(0.1)
    os.write(screen.master, b"\f")  # redraws it all, so that the figure comes in one piece
    trial = screen.read(0.3).decode(errors="replace").split("▸")[1]
    screen.close()
    words = "".join(c if c.isprintable() else " " for c in trial.replace("\x1b", " \x1b")).replace("m", "m ").split()
    return next(float(word) for word in words if word.replace(".", "").isdigit())


def slowest_first_frame(rounds: int, shown: bytes, *arguments: str) -> str:
    times = []
    for _ in range(rounds):
        screen = Screen(*arguments)
        screen.read(10, shown)
        times.append(time.monotonic() - screen.began)
        screen.close()
    return f"{1e3 * max(times):.0f} ms"


def key_delays(screen: Screen, rounds: int, *presses: tuple[bytes, bytes]) -> str:
    """Each press is a key, and the text that answers it."""
    delays = []
    for keys, shown in 4 * rounds * presses:
        screen.read(0.07)
        delays.append(screen.seconds_to_show(keys, shown))
    return f"{1e3 * statistics.median(delays):.0f} ms, {1e3 * max(delays):.0f} ms"


def idle_cost(screen: Screen, seconds: float) -> str:
    screen.read(3)
    before = screen.cpu_seconds()
    sent = len(screen.read(seconds))
    share = (screen.cpu_seconds() - before) / seconds
    peak = int(Path(f"/proc/{screen.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return f"{100 * share:.2f}% of a core, {peak:.0f} MiB, {sent / seconds / 1024:.1f} KiB/s"


def bench_large_model(rounds: int) -> None:
    profile = BUILD / "large-model.json"
    profile.write_text(json.dumps({"format": 1, "kind": "profile", "core_gbs": 30, "remote_core_gbs": 20, "node_gbs": 40,
                                   "topology": "pack:32 group:4 [numa(memory=64GiB)] l3:2(size=32MiB) core:8 pu:2"}))
    model = "axpy", "--machine", str(profile)
    row("A model of 4,096 CPUs: time to the first frame (slowest)", slowest_first_frame(rounds, b"quit", *model))
    screen = Screen(*model, size=(60, 220))
    screen.read(10, b"WHY")
    row("A model of 4,096 CPUs at 220 x 60: delay of a key (median, slowest)",
        key_delays(screen, rounds, (b"?", b"Help"), (b"?", b"undo"), (b"2", b"waiting"), (b"1", b"socket")))
    row("A model of 4,096 CPUs: from a change of a knob to its WHY (median, slowest)", key_delays(screen, rounds, (b"f", b"filled"), (b"F", b"schedule or")))
    row("A model of 4,096 CPUs: a sweep with `x`", f"{screen.seconds_to_show(b'x', b'BEST'):.2f} s")
    screen.close()


def bench_monitor(rounds: int) -> None:
    screen = Screen(size=(24, 80))
    row("The monitor at 80 x 24, on a quiet node", idle_cost(screen, 10))
    screen.close()
    with subprocess.Popen([BUILD / "tests" / "victim", "copies=2000", "busy", "burst"], start_new_session=True) as crowd:
        try:
            time.sleep(2)
            row("The monitor beside 2,000 processes: time to the first frame (slowest)", slowest_first_frame(rounds, b"quit"))
            screen = Screen(size=(24, 80))
            row("The monitor at 80 x 24, beside 2,000 processes", idle_cost(screen, 30))
            row("The monitor beside 2,000 processes: delay of a key (median, slowest)", key_delays(screen, rounds, (b">", b"busy threads"), (b"<", b"CPUs used")))
            screen.close()
        finally:
            os.killpg(crowd.pid, signal.SIGKILL)


def bench_explorer(options: argparse.Namespace) -> None:
    heading("The explorer", "Measured")
    row("Time to the first frame (slowest)", slowest_first_frame(options.rounds, b"quit", "axpy"))
    screen = Screen("gemm")
    screen.read(3)
    row("Delay of a key under full load (median, slowest)", key_delays(screen, options.rounds, (b"?", b"Help"), (b"?", b"pause")))
    screen.close()
    bench_large_model(options.rounds)
    bench_monitor(options.rounds)

    for workload, figure in ("axpy", "gbs"), ("gemm", "gflops"):
        def on_screen(name: str = workload) -> float:
            return rate_on_screen(name, 2)
        row(f"{workload} in the explorer, relative to `run`", ratio(*race(options.rounds, [on_screen, ours(figure, workload)])))
    row("gemm on a stalled terminal, relative to `run`", ratio(*race(options.rounds, [lambda: rate_on_screen("gemm", 3, True), ours("gflops", "gemm")])))

    screen = Screen("axpy", size=(24, 80))
    screen.read(2)
    row("Sent to a terminal of 80 x 24", f"{len(screen.read(10)) / 10240:.1f} KiB/s")
    screen.close()
