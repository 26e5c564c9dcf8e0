"""Tries the doctor and its remedies on real software. `scripts/soak doctor` runs this; docs/doctor.md has the method."""

import argparse
import json
import math
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jobs import CORES, CPUS, HEALTHY, HERE, SLOW, SOFTWARE, Job
from running import Failed, Run, Unavailable, quota_group

LEAST_JOBS, LEAST_NAMED, LEAST_CURED = 20, 0.90, 0.85
WRAPPED_SECONDS, TURN_SECONDS = 3, 0.5
LEAST_NOISE = 0.05

Finding = dict[str, Any]


@dataclass
class Result:
    outcome: str  # cured, not cured, worsened; healthy, not judged, fault; not run
    remark: str = ""
    named: bool | None = None
    speedup: float | None = None


@dataclass
class Report:
    verdict: str | None
    findings: list[Finding]

    def ids(self, level: str = "fault|note") -> set[str]:
        return {finding["id"] for finding in self.findings if re.fullmatch(level, finding["level"])}


class Trial:
    """One job's runs and examinations. Each leaves its files in `directory`."""

    def __init__(self, job: Job, numawhy: Path, directory: Path, undo: ExitStack) -> None:
        self.job, self.numawhy, self.directory, self.undo = job, numawhy, directory, undo
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        self.install()
        self.group = undo.enter_context(quota_group(job.quota)) if job.quota else None

    def install(self) -> None:
        needs = [target for job in self.job.with_neighbour for target in job.program.needs]
        if not needs:
            return
        SOFTWARE.mkdir(parents=True, exist_ok=True)
        with open(self.directory / "install.log", "wb") as log:
            if subprocess.run(["make", "-C", str(SOFTWARE), "-f", str(HERE / "software.mk"), *needs], stdout=log, stderr=log).returncode:
                raise Unavailable(f"cannot install {' and '.join(needs)}")

    def start(self, name: str, line: str) -> Run:
        return Run(self.job, line, self.directory / name, self.group, self.undo)

    def doctor(self, name: str) -> str:
        return f"{self.numawhy} doctor --format json --out {self.directory}/{name}.json --record {self.directory}/{name}.jsonl"

    def report(self, name: str) -> Report:
        try:
            document = json.loads((self.directory / f"{name}.json").read_text())
        except (OSError, ValueError):
            return Report(None, [])
        return Report(document["verdict"], document["findings"])

    def examine(self, name: str, run: Run) -> Report:
        subprocess.run([*self.doctor(name).split(), str(run.main.shell.pid)], timeout=120)
        return self.report(name)

    def first_examination(self) -> tuple[Run, Report]:
        if not self.job.wrapped:
            run = self.start("first", self.job.command)
            return run, self.examine("first", run)
        run = self.start("first", f"{self.doctor('first')} -- {self.job.command}")
        time.sleep(WRAPPED_SECONDS)
        run.end()
        return run, self.report("first")

    def apply(self, fix: str, remedy: str, run: Run) -> Run:
        """A line either starts the job again, or acts on its processes."""
        if command := self.job.restarted_by(fix, remedy):
            run.end()
            return self.start("after", command)
        if not set(re.findall(r"\d+", fix)) & set(map(str, run.pids())):
            raise Failed("the line names neither the program nor a process")
        if subprocess.run(["bash", "-c", fix], stdout=subprocess.DEVNULL, timeout=60).returncode:
            raise Failed("the line failed")
        return run


def names_the_cause(job: Job, finding: Finding) -> bool:
    sentences = " ".join(finding[part] or "" for part in ("evidence", "cause", "remedy"))
    if "mpi" not in job.launcher and re.search(r"\b(ranks?|mpirun)\b", sentences):
        return False
    return bool(re.fullmatch(job.rule, finding["id"])) and all(re.search(words, sentences, re.I) for words in job.words)


def race(before: Run, after: Run) -> tuple[float, float]:
    """Two paused runs take turns. Returns how many times as fast `after` is, and the noise as a share of that."""
    logarithms: list[float] = []
    for pairs in 4, 12:  # more only if the gain is not plain
        for pair in range(pairs):
            rates = {run: run.rate(TURN_SECONDS) for run in ((before, after) if pair % 2 else (after, before))}
            logarithms.append(math.log(rates[after] / rates[before]))
        mean, error = statistics.mean(logarithms), statistics.stdev(logarithms) / math.sqrt(len(logarithms))
        if mean > 2 * error:
            break
    return math.exp(mean), max(LEAST_NOISE, 1 - math.exp(-2 * error))


def try_slow(trial: Trial) -> Result:
    job = trial.job
    run, first = trial.first_examination()
    named = any(names_the_cause(job, finding) for finding in first.findings)
    treated = next((finding for finding in first.findings if finding["fix_is_command"]), None)
    if not treated:
        return Result("not cured", f"no command for {', '.join(sorted(first.ids()))}" if first.findings else "no finding", named)
    fix = treated["fix"]
    try:
        after = trial.apply(fix, treated["remedy"], run)
    except Failed as error:
        return Result("worsened", f"{error}: {fix}", named)
    second = trial.examine("second", after)
    after.pause()
    before = trial.start("before", job.command)
    before.pause()
    speedup, noise = race(before, after)

    new_faults = second.ids("fault") - first.ids("fault")
    left = second.ids("fault") | {rule for rule in second.ids() if rule == treated["id"] or re.fullmatch(job.rule, rule)}
    if new_faults:
        return Result("worsened", f"caused {', '.join(sorted(new_faults))}: {fix}", named, speedup)
    if speedup < 1 - noise:
        return Result("worsened", f"slower: {fix}", named, speedup)
    if left:
        return Result("not cured", f"left {', '.join(sorted(left))}: {fix}", named, speedup)
    if not second.verdict:
        return Result("not cured", f"not judged afterwards: {fix}", named, speedup)
    return Result("cured", fix, named, speedup)


def try_healthy(trial: Trial) -> Result:
    _, report = trial.first_examination()
    return Result(report.verdict or "not judged", ", ".join(sorted(report.ids())))


def row(name: str, named: str, outcome: str, speedup: str, remark: str) -> None:
    print(f"{name:<28} {named:<6} {outcome:<11} {speedup:>6}  {remark}".rstrip(), flush=True)


def try_job(job: Job, numawhy: Path, directory: Path) -> Result:
    try:
        with ExitStack() as undo:
            result = (try_slow if job.rule else try_healthy)(Trial(job, numawhy, directory / job.name, undo))
    except Unavailable as error:
        result = Result("not run", str(error))
    except Failed as error:
        result = Result("broke down", str(error))
    named = {None: "", True: "named", False: "MISSED"}[result.named]
    speedup = f"{result.speedup:.2f}x" if result.speedup else ""
    row(job.name, named, result.outcome, speedup, result.remark.replace(f"{SOFTWARE}/", "").replace(f"{HERE}/", ""))
    return result


def tally(slow: list[Result], healthy: list[Result], least_jobs: int) -> list[str]:
    """Prints the tally, and returns the targets that were missed."""
    count = Counter(result.outcome for result in slow + healthy)
    slow_run, healthy_run = (sum(result.outcome != "not run" for result in results) for results in (slow, healthy))
    named = sum(bool(result.named) for result in slow)
    print(f"\n{slow_run} slow jobs: the cause was named in {named}; {count['cured']} were cured, and {count['worsened']} worsened.")
    print(f"{healthy_run} healthy jobs: {count['fault']} had a fault, and {count['not judged']} were not judged.")
    print(f"{count['not run']} jobs were not run.")
    targets = {
        "a job was run": slow_run + healthy_run > 0,
        f"at least {least_jobs} jobs of each kind were run": min(slow_run, healthy_run) >= least_jobs,
        "no job broke down": not count["broke down"],
        f"the cause is named in {LEAST_NAMED:.0%}": named >= LEAST_NAMED * slow_run,
        f"{LEAST_CURED:.0%} are cured": count["cured"] >= LEAST_CURED * slow_run,
        "none is worsened": not count["worsened"],
        "no healthy job has a fault": not count["fault"],
        "every healthy job was judged": not count["not judged"],
    }
    return [target for target, met in targets.items() if not met]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numawhy", type=Path, help="the program to try")
    parser.add_argument("directory", type=Path, help="for each job's reports, recordings and messages")
    parser.add_argument("pattern", nargs="?", default="", help="only the jobs whose whole name matches it")
    options = parser.parse_args()
    try:
        pattern = re.compile(options.pattern or ".*")
    except re.error as error:
        parser.error(f"'{options.pattern}' is not a regular expression: {error}")
    slow, healthy = ([job for job in jobs if pattern.fullmatch(job.name)] for jobs in (SLOW, HEALTHY))
    if not slow + healthy:
        parser.error(f"no job matches '{options.pattern}'. There are: {' '.join(job.name for job in SLOW + HEALTHY)}")
    if CORES < 2:
        parser.error("the jobs need at least 2 cores")
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)  # the jobs run for ever, so they must be ended

    print(f"{CORES} cores, {CPUS} CPUs. Reports and recordings are in {options.directory}.\n")
    row("Job", "Cause", "Outcome", "Speed", "The line, or the findings")
    results = [[try_job(job, options.numawhy.resolve(), options.directory.resolve()) for job in jobs] for jobs in (slow, healthy)]
    missed = tally(results[0], results[1], 0 if options.pattern else LEAST_JOBS)
    for target in missed:
        print(f"Missed the target: {target}.")
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
