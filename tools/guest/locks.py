# SPDX-License-Identifier: GPL-2.0
"""File locks between the runs on one host."""

import contextlib
import fcntl
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

MACHINE_LOCK = "/tmp/rdma-cm-guest.lock"


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Guard something that the first of several concurrent runs creates."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _open_for_all_users(path: str) -> int:
    # In a sticky folder, O_CREAT is refused on another user's file.
    with contextlib.suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL))
        os.chmod(path, 0o444)
    return os.open(path, os.O_RDONLY)


def _try_lock(lock: int, mode: int) -> bool:
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def lock_machine(share: bool) -> int:
    """Take all of the host's CPUs or, with share, one, until this process
    exits, and return how many. Emulated guests on an overloaded host miss
    their timeouts."""
    cpus = os.sched_getaffinity(0)
    machine = _open_for_all_users(MACHINE_LOCK)
    mode = fcntl.LOCK_SH if share else fcntl.LOCK_EX
    if not _try_lock(machine, mode):
        print("guest: waiting for another run to end", file=sys.stderr,
              flush=True)
        fcntl.flock(machine, mode)
    if not share:
        return len(cpus)

    cpu_locks = [_open_for_all_users(f"{MACHINE_LOCK}.{cpu}") for cpu in cpus]
    # Only the first in line polls, so that a later run cannot overtake.
    line = _open_for_all_users(f"{MACHINE_LOCK}.line")
    fcntl.flock(line, fcntl.LOCK_EX)
    while not any(_try_lock(lock, fcntl.LOCK_EX) for lock in cpu_locks):
        time.sleep(0.2)
    os.close(line)
    return 1
