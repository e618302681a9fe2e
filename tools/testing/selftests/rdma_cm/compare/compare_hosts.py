#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: compare_hosts.py PREFIX [SCENARIO]

Judge the records that hosts.sh left in PREFIX.ROUND.GUEST. Fails if an
attempt fails, or a server sees more requests, where that is not so between two
hosts with the distribution's modules. With SCENARIO, print its messages.

A scenario counts up to the first attempt that only ours connects: from there
on, the two are in different states. It also counts only up to an attempt in
which one of its ends was kept from the CPU for seconds.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

# For each pairing, the round that has it and the guests that serve.
PAIRINGS = {
    "stock to stock": ("stock", [0, 1]),
    "ours to stock": ("both", [1]),
    "stock to ours": ("both", [0]),
    "ours to ours": ("ours", [0, 1]),
}
CONTROL = "stock to stock"
# What a client gets if all goes as planned, and it is not to connect.
PLANNED_FAILURES = {"rejected:8", "rejected:28", "abandoned"}


@dataclass
class Run:
    """One scenario, with one of the guests as its server."""
    outcomes: list[str] = field(default_factory=list)
    # The attempt that each request is of, and the one during which it came.
    requests: list[tuple[int, int]] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    stalled_attempts: set[int] = field(default_factory=set)

    def requests_before(self, end: int) -> Counter[int]:
        return Counter(of for of, during in self.requests if during < end)

    def __str__(self) -> str:
        counts = self.requests_before(len(self.outcomes))
        return ", ".join(f"{outcome} ({counts[attempt]} requests)"
                         for attempt, outcome in enumerate(self.outcomes))


class Round:
    def __init__(self, prefix: str, name: str) -> None:
        self.runs: dict[tuple[int, int], Run] = defaultdict(Run)
        self.plans: dict[int, list[str]] = defaultdict(list)
        for guest in range(2):
            text = Path(f"{prefix}.{name}.{guest}").read_text()
            for kind, *words in map(str.split, text.splitlines()):
                if kind == "plan":
                    self.plans[int(words[0])].append(" ".join(words[1:]))
                elif kind != "ready":
                    self._add(kind, words)

    def _add(self, kind: str, words: list[str]) -> None:
        run = self.runs[int(words[0]), int(words[1])]
        if kind == "outcome":
            run.outcomes.append(words[-1])
        elif kind == "request":
            run.requests.append((int(words[2]), int(words[3])))
        elif kind == "stall":
            run.stalled_attempts.add(int(words[2]))
        else:
            run.messages.append(" ".join(words[2:]))


def rank(outcome: str) -> int:
    return 2 if outcome == "connected" else int(outcome in PLANNED_FAILURES)


def compare(run: Run, control: Run) -> tuple[int, str | None]:
    """How many attempts count, and in what the run is worse."""
    end = 0
    for got, wanted in zip(run.outcomes, control.outcomes, strict=True):
        if end in run.stalled_attempts | control.stalled_attempts:
            break
        if rank(got) < rank(wanted):
            return end, f"attempt {end} is {got}, not {wanted}"
        if rank(got) > rank(wanted):
            break
        end += 1
    for attempt in run.requests_before(end) - control.requests_before(end):
        return end, f"the server has more requests of attempt {attempt}"
    return end, None


def judge(name: str, runs: dict[int, list[Run]],
          controls: dict[int, list[Run]], plans: dict[int, list[str]]) -> bool:
    attempts = compared = connected = stalled = worse = 0
    for number, plan in plans.items():
        for run in runs[number]:
            # If the two stock runs differ, matching either is enough.
            verdicts = [compare(run, control) for control in controls[number]]
            stalled += bool(run.stalled_attempts)
            attempts += len(run.outcomes)
            connected += run.outcomes.count("connected")
            compared += max(end for end, _ in verdicts)
            if all(fault for _, fault in verdicts):
                worse += 1
                print(f"{name}, scenario {number}: {verdicts[0][1]}", *plan,
                      f"{name}: {run}", f"{CONTROL}: {controls[number][0]}",
                      sep="\n    ")
    print(f"{name}: {connected} of {attempts} attempts connect, {compared} "
          f"are compared; {stalled} scenarios stalled, {worse} are worse")
    return not worse and compared > attempts / 2


def control_is_sound(controls: dict[int, list[Run]]) -> bool:
    """The faults must have had their effect, and not on everything."""
    runs = [run for pair in controls.values() for run in pair]
    outcomes = Counter(outcome for run in runs for outcome in run.outcomes)
    fates = " ".join(message for run in runs for message in run.messages)
    uneven = [number for number, (first, second) in controls.items()
              if str(first) != str(second)]
    print(f"{CONTROL}: {dict(outcomes)}; {fates.count(': lost')} lost, "
          f"{fates.count(': duplicated')} duplicated; scenarios that differ "
          f"by direction: {uneven}")
    return (outcomes["connected"] > outcomes.total() / 3 and
            all(outcomes[outcome] for outcome in PLANNED_FAILURES) and
            all(f": {fate}" in fates for fate in ["lost", "duplicated"]))


def main(prefix: str, scenario: str | None = None) -> int:
    rounds = {name: Round(prefix, name) for name in ["stock", "both", "ours"]}
    plans = rounds["stock"].plans
    runs = {pairing: {number: [rounds[name].runs[number, server]
                               for server in servers] for number in plans}
            for pairing, (name, servers) in PAIRINGS.items()}
    if scenario:
        print(*plans[int(scenario)], sep="\n")
        for pairing in PAIRINGS:
            for run in runs[pairing][int(scenario)]:
                print(f"{pairing}: {run}", *run.messages, sep="\n    ")
        return 0

    controls = runs.pop(CONTROL)
    verdicts = [judge(name, runs[name], controls, plans) for name in runs]
    return 0 if control_is_sound(controls) and all(verdicts) else 1


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
