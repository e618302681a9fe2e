# SPDX-License-Identifier: GPL-2.0
"""Which runs share a guest, and what became of each. See in-sequence."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

DEFAULT_TIMEOUT = "300"
# For the sum of a sequence's time limits. A longer one would be left running
# alone at the end.
MAX_LENGTH = 1800


def option(options: list[str], name: str, default: str) -> str:
    return options[options.index(name) + 1] if name in options else default


class Run(NamedTuple):
    name: str
    test: Path
    options: list[str]

    @property
    def timeout(self) -> int:
        return int(option(self.options, "--timeout", DEFAULT_TIMEOUT))

    @property
    def machine(self) -> list[str]:
        """Its options, less the time limit."""
        if "--timeout" not in self.options:
            return self.options
        at = self.options.index("--timeout")
        return self.options[:at] + self.options[at + 2:]


def length(runs: list[Run]) -> int:
    return sum(run.timeout for run in runs)


def in_sequences(runs: list[Run]) -> list[list[Run]]:
    """Neighbours stay together: they use the same programs."""
    sequences: list[list[Run]] = []
    for run in runs:
        for sequence in sequences:
            if (sequence[0].machine == run.machine
                    and length([*sequence, run]) <= MAX_LENGTH):
                sequence.append(run)
                break
        else:
            sequences.append([run])
    return sequences


def split_off(name: str, shared: Path, own: Path) -> list[int | None]:
    """Move one test's files and output from its sequence's folder to its own.

    Returns its exit status on each guest that began it, with None where it
    did not end.
    """
    if (shared / name).is_dir():
        (shared / name).rename(own)
    own.mkdir(exist_ok=True)
    for console in shared.glob("guest*.console"):
        shutil.copy(console, own)

    mark = "== " + re.escape(name)
    statuses: list[int | None] = []
    for output in sorted(shared.glob("guest*.out")):
        found = re.search(rf"^{mark}\n(.*?)(?:^{mark}: status (\d+)$|\Z)",
                          output.read_text(errors="replace"), re.M | re.S)
        if found:
            (own / output.name).write_text(found[1])
            statuses.append(int(found[2]) if found[2] else None)
    return statuses
