# SPDX-License-Identifier: GPL-2.0
"""TAP output for every Python script that reports cases.

lib.sh puts this folder on PYTHONPATH. The plan is printed last, so a script
that ends early has none, and its reader counts that as a failure.
"""

from collections.abc import Iterable


class Tap:
    def __init__(self) -> None:
        self._cases = 0
        self._failures = 0
        print("TAP version 13")

    def result(self, name: str, problems: Iterable[str] = ()) -> None:
        """Report the next case. It has passed if it has no problems."""
        distinct = dict.fromkeys(problems)
        for problem in distinct:
            print(f"# {problem}")
        self._cases += 1
        self._failures += bool(distinct)
        print("not ok" if distinct else "ok", self._cases, name)

    def end(self) -> int:
        """Print the plan, and return the script's exit status."""
        print(f"1..{self._cases}")
        return 1 if self._failures else 0
