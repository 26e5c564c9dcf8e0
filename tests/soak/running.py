"""Starts, pauses, times and ends one run of a job."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from jobs import SOFTWARE, Job

# No job inherits the caller's thread counts or binding, and none has any use for the network.
BASE_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "^tcp",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HWLOC_COMPONENTS": "-gl",
    "ORT_DISABLE_TELEMETRY": "1",
}


class Unavailable(Exception):
    """This machine lacks something that the job needs."""


class Failed(Exception):
    """A line failed, or its job makes no progress."""


def remove_when_empty(group: Path) -> None:
    deadline = time.monotonic() + 10
    while (group / "cgroup.procs").read_text() and time.monotonic() < deadline:
        time.sleep(0.01)
    group.rmdir()


@contextmanager
def quota_group(cpus: int) -> Iterator[Path]:
    """A new cgroup, below our own so that it escapes no limit. Yields the file by which a process joins it."""
    memberships = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    version_1 = [f"/cpu{path}" for _, controllers, path in memberships if "cpu" in controllers.split(",")]
    group = Path("/sys/fs/cgroup" + (version_1[0] if version_1 else memberships[-1][2])) / f"numawhy-soak-{os.getpid()}"
    with ExitStack() as undo:
        try:
            group.mkdir()
            undo.callback(remove_when_empty, group)
            (group / ("cpu.cfs_quota_us" if version_1 else "cpu.max")).write_text(str(cpus * 100_000))
        except OSError as error:
            raise Unavailable(f"cannot make a cgroup with a CPU quota: {error.strerror}") from error
        yield group / "cgroup.procs"


def family(pid: int) -> Iterator[int]:
    """The process and its descendants. Each is yielded before its children are looked for."""
    yield pid
    children: list[str] = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError):
                children += Path(f"/proc/{pid}/task/{thread}/children").read_text().split()
    for child in children:
        yield from family(int(child))


def is_alive(pid: int) -> bool:
    with suppress(OSError):
        return "(zombie)" not in Path(f"/proc/{pid}/status").read_text() or len(os.listdir(f"/proc/{pid}/task")) > 1
    return False


def send(pid: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)


class Process:
    """A shell line, run in the job's environment and in a directory of its own."""

    def __init__(self, job: Job, line: str, directory: Path, group: Path | None) -> None:
        directory.mkdir(parents=True)
        self.program, self.log = job.program, directory / job.program.log
        module = f"{SOFTWARE}/{job.program.module}/bin:" if job.program.module else ""
        environment = BASE_ENVIRONMENT | {name: str(value) for name, value in job.exported.items()}
        environment |= {"PATH": f"{module}/usr/bin:/bin", "HOME": str(directory)}
        if group:
            line = f"echo $$ >{group} || exit; {line}"
        with open(directory / "stdout", "wb") as stdout, open(directory / "stderr", "wb") as stderr:
            self.shell = subprocess.Popen(
                ["bash", "-c", line],
                cwd=directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    def wait_until(self, happened: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not happened():
            if self.shell.poll() is not None:
                raise Failed(f"it ended with status {self.shell.returncode}")
            if time.monotonic() > deadline:
                raise Failed("it made no progress for a minute")
            time.sleep(0.004)

    def next_progress(self) -> tuple[int, float]:
        """Waits for the log to grow, so that no piece of work is counted by half. Returns its size, and the time."""
        size = self.log.stat().st_size
        self.wait_until(lambda: self.log.stat().st_size > size)
        return self.log.stat().st_size, time.monotonic()

    def wait_for_work(self) -> None:
        self.wait_until(lambda: self.log.exists() and self.program.banner.encode() in self.log.read_bytes())
        self.next_progress()

    def signal(self, number: signal.Signals) -> list[int]:
        reached = []
        if self.shell.poll() is None:
            for pid in family(self.shell.pid):
                send(pid, number)
                reached.append(pid)
        return reached

    def end(self) -> None:
        """Signals every process, as a scheduler does. They are stopped first, so that none is orphaned unseen."""
        members = self.signal(signal.SIGSTOP)
        for number in signal.SIGTERM, signal.SIGCONT:
            for pid in members:
                send(pid, number)
        deadline = time.monotonic() + 3  # Julia can hang in its signal handler
        while (members := list(filter(is_alive, members))) and time.monotonic() < deadline:
            time.sleep(0.01)
        for pid in members:
            send(pid, signal.SIGKILL)
        self.shell.wait()
        self.log.unlink(missing_ok=True)


class Run:
    """A job at work, with its neighbour if it has one. `undo` ends them."""

    def __init__(self, job: Job, line: str, directory: Path, group: Path | None, undo: ExitStack) -> None:
        self.processes: list[Process] = []
        undo.callback(self.end)
        if job.neighbour:
            self.start(Process(job.neighbour, job.neighbour.command, directory / "neighbour", None))
        self.main = Process(job, line, directory / "job", group)
        self.start(self.main)
        time.sleep(0.5)  # a BLAS's pool spins for a moment when it is loaded, and a JIT compiler is at work

    def start(self, process: Process) -> None:
        self.processes.append(process)
        process.wait_for_work()

    def pids(self) -> list[int]:
        return [pid for process in self.processes for pid in family(process.shell.pid)]

    def pause(self) -> None:
        for process in self.processes:
            process.signal(signal.SIGSTOP)

    def rate(self, seconds: float) -> float:
        """Lets a paused run work for a turn, and returns how fast its log grew."""
        for process in self.processes:
            process.signal(signal.SIGCONT)
        time.sleep(0.1)
        first_size, start = self.main.next_progress()
        time.sleep(seconds)
        last_size, end = self.main.next_progress()
        self.pause()
        return (last_size - first_size) / (end - start)

    def end(self) -> None:
        while self.processes:
            self.processes.pop().end()
