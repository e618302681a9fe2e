# SPDX-License-Identifier: GPL-2.0
"""Run commands side by side, as many as the host's CPUs and memory allow."""

import enum
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO


class Priority(enum.IntEnum):
    """The order in which jobs start, once they are ready."""
    # A build that every guest waits for.
    FIRST_BUILD = enum.auto()
    # A guest that needs whole CPUs. Later it would have to wait for the other
    # guests to drain.
    PARALLEL_GUEST = enum.auto()
    # A build that some guest waits for.
    LATER_BUILD = enum.auto()
    GUEST = enum.auto()
    HOST_TEST = enum.auto()
    # Runs under nice, on the CPU time that the others leave.
    BACKGROUND = enum.auto()


@dataclass(eq=False)
class Job:
    title: str
    command: Sequence[str | Path]
    priority: Priority
    # Gets the output and the exit status when the command ends.
    on_exit: Callable[[str, int], None]
    # The job is dropped if one of these fails.
    needs: Sequence["Job"] = ()
    # The number of CPUs that it keeps busy, on average.
    cpus: float = 1
    memory_mib: int = 0
    # Within one priority, the longest job starts first.
    length: int = 0
    # Its output appears as it is written. For a job that runs alone.
    live: bool = False
    # Printed after its times.
    note: str = ""


@dataclass
class _Process:
    job: Job
    popen: "subprocess.Popen[bytes]"
    output: IO[bytes]
    start: float


def _available_memory_mib() -> int:
    meminfo = Path("/proc/meminfo").read_text()
    return int(re.findall(r"MemAvailable: *(\d+)", meminfo)[0]) // 1024


class Scheduler:
    def __init__(self, cpus: int) -> None:
        self._cpus = cpus
        self._memory_mib = _available_memory_mib()
        self._waiting: list[Job] = []
        self._running: dict[int, _Process] = {}
        self._succeeded: set[Job] = set()
        self._cpu_seconds = 0.0

    def add(self, job: Job) -> Job:
        """A job's on_exit may add more."""
        self._waiting.append(job)
        self._waiting.sort(key=lambda job: (job.priority, -job.length))
        return job

    def run(self) -> None:
        """Print each job's output, in one piece, when the job ends."""
        start = time.monotonic()
        try:
            self._start_ready_jobs()
            while self._running:
                self._reap_one()
                self._start_ready_jobs()
        finally:
            for process in self._running.values():
                process.popen.terminate()
            for process in self._running.values():
                process.popen.wait()
        print(f"# in all {time.monotonic() - start:.0f} s, "
              f"{self._cpu_seconds:.0f} s of CPU")

    def _fits(self, job: Job) -> bool:
        jobs = [process.job for process in self._running.values()
                if process.job.priority != Priority.BACKGROUND] + [job]
        return len(jobs) == 1 or (
            sum(job.cpus for job in jobs) <= self._cpus and
            sum(job.memory_mib for job in jobs) <= self._memory_mib)

    def _start_ready_jobs(self) -> None:
        # No job overtakes one that does not fit, or a large one would starve.
        full = False
        for job in list(self._waiting):
            if not self._succeeded.issuperset(job.needs):
                continue
            if job.priority != Priority.BACKGROUND:
                full = full or not self._fits(job)
                if full:
                    continue
            self._start(job)

    def _start(self, job: Job) -> None:
        self._waiting.remove(job)
        nice = ["nice", "-n19"] if job.priority == Priority.BACKGROUND else []
        output = tempfile.TemporaryFile()
        if job.live:
            print(f"== {job.title}", flush=True)
        # The open descriptors include make's job server.
        popen = subprocess.Popen(
            [*nice, *job.command], stdin=subprocess.DEVNULL, close_fds=False,
            stdout=None if job.live else output, stderr=subprocess.STDOUT)
        self._running[popen.pid] = _Process(job, popen, output,
                                            time.monotonic())

    def _reap_one(self) -> None:
        pid, wait_status, usage = os.wait4(-1, 0)
        process = self._running.pop(pid, None)
        if not process:
            return
        job = process.job
        status = os.waitstatus_to_exitcode(wait_status)
        process.popen.returncode = status
        cpu_seconds = usage.ru_utime + usage.ru_stime
        self._cpu_seconds += cpu_seconds
        with process.output as file:
            file.seek(0)
            output = file.read().decode(errors="replace")

        if not job.live:
            print(f"== {job.title}", *output.splitlines(), sep="\n")
        print(f"# {time.monotonic() - process.start:.0f} s, "
              f"{cpu_seconds:.0f} s of CPU{job.note}", flush=True)
        if status == 0:
            self._succeeded.add(job)
        job.on_exit(output, status)
