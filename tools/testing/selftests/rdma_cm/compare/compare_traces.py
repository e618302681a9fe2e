#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: compare_traces.py OURS STOCK

Compare two outputs of the sequences program. Fails if a step differs and no
rule below explains it, if a rule is not in the manual's table or explains
nothing, or if too little of what matters was compared.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

TABLE = (Path(__file__).resolve().parents[5] /
         "Documentation/admin/differences.rst")

ZERO = ("0.0.0.0", "::")
LOOPBACK = ("127.0.0.1", "::1")

Fields = dict[str, str]


class Step:
    """One line, as "PART.KEY": value. An id's second event is PART'."""

    def __init__(self, line: str) -> None:
        self.fields: Fields = {}
        seen = set()
        for part in line.split(" | "):
            name, *pairs = part.split()
            while name in seen:
                name += "'"
            seen.add(name)
            for pair in pairs:
                key, value = pair.split("=")
                self.fields[f"{name}.{key}"] = value

    def __getitem__(self, key: str) -> str:
        return self.fields.get(key, "")

    def own(self, part: str, key: str) -> str:
        """A field about the id that was called."""
        return self[f"{part}{self['call.id']}.{key}"]

    def is_call(self, ops: str, states: str = "") -> bool:
        return (self["call.op"] in ops.split()
                and (not states or self["call.state"] in states.split()))

    @property
    def errno(self) -> str:
        return self["result.errno"]


@dataclass
class Difference:
    ours: Step
    stock: Step
    earlier: list[str]

    def keys(self) -> list[str]:
        return [key for key in self.ours.fields | self.stock.fields
                if self.ours[key] != self.stock[key]]

    def latest(self) -> Fields:
        """The value that each field had last, before this call."""
        fields: Fields = {}
        for line in self.earlier:
            fields |= Step(line).fields
        return fields

    def history(self) -> list[Step]:
        """The earlier calls on the id of this one."""
        steps = []
        for line in reversed(self.earlier):
            step = Step(line)
            if step["call.id"] == self.ours["call.id"]:
                if step.is_call("create destroy"):
                    break
                steps.append(step)
        return steps


def mixes_families(step: Step) -> bool:
    src, dst = step["call.src"], step["call.dst"]
    return (step.is_call("resolve_addr", "idle") and step.errno == "EINVAL"
            and src != "none" and (":" in src) != (":" in dst))


def failed_to_find_address(step: Step) -> bool:
    if step.is_call("bind", "idle"):
        return step.errno != "0"
    return (step.is_call("resolve_addr", "bound idle")
            and (step.errno != "0"
                 or step.own("event", "type") == "ADDR_ERROR"))


def mismatch_does_not_bind(d: Difference) -> bool:
    return (d.ours["call.state"] == "idle"
            and any(map(mixes_families, d.history())))


def failure_leaves_no_trace(d: Difference) -> bool:
    return (d.ours.is_call("bind listen resolve_addr resolve_route set_path "
                           "join", "idle bound addressed")
            and any(map(failed_to_find_address, d.history())))


def group_must_be_multicast(d: Difference) -> bool:
    return (d.ours.is_call("join") and d.ours.errno == "EINVAL"
            and d.ours["call.group"] in ("192.0.2.9,0", "2001:db8::9,0"))


def host_of(address: str) -> str:
    return address.split(",")[0]


def loopback_resolves(d: Difference) -> bool:
    if not (d.ours.is_call("resolve_addr", "idle bound")
            and host_of(d.ours["call.dst"]) in ZERO + LOOPBACK):
        return False
    if d.ours.errno == "ENODEV":
        # Only a datagram id has no port here: iWARP has no UD QPs.
        return (d.ours["call.transport"], d.ours["call.type"],
                d.stock.errno) == ("iwarp", "ud", "EINVAL")
    return (d.ours.own("event", "type") == "ADDR_RESOLVED"
            and host_of(d.ours.own("id", "dst")) not in ZERO)


def loopback_connects(d: Difference) -> bool:
    return (d.ours.is_call("connect", "routed") and d.ours.errno == "0"
            and host_of(d.ours.own("id", "dst")) in LOOPBACK
            and "CONNECT_REQUEST" in d.ours.fields.values()
            and "CONNECT_REQUEST" not in d.stock.fields.values())


def loopback_shares_port(d: Difference) -> bool:
    host, _, port = d.ours["call.src"].partition(",")
    owners = {host_of(value) for key, value in d.latest().items()
              if key.endswith(".src") and value.endswith(f",{port}")}
    return (d.ours.is_call("bind resolve_addr", "idle")
            and d.stock.errno == "EADDRNOTAVAIL" and host not in ZERO
            and any(owner in LOOPBACK for owner in owners | {host})
            and (d.ours.errno != "EADDRINUSE" or host in owners))


def loopback_listener_is_private(d: Difference) -> bool:
    listeners = [d.latest().get(f"id{value}.src", "")
                 for key, value in d.stock.fields.items()
                 if key.endswith(".listener")]
    return (d.ours.is_call("connect", "routed")
            and host_of(d.ours.own("id", "dst")) not in LOOPBACK
            and any(host_of(src) in LOOPBACK for src in listeners)
            and "CONNECT_REQUEST" not in d.ours.fields.values())


def child_has_listeners_tos(d: Difference) -> bool:
    chosen = {step["call.value"] for step in map(Step, d.earlier)
              if step.is_call("set_option") and step["call.name"] == "0"
              and step.errno == "0"}
    return d.ours.is_call("connect") and all(
        key.endswith(".class") and d.stock[key] == "0"
        and d.ours[key] in chosen for key in d.keys())


def siw_sends_252_bytes(d: Difference) -> bool:
    return (d.ours.is_call("connect accept reject")
            and d.ours["call.len"] == "252" and d.ours.errno == "0"
            and any(key.endswith(".len") and d.ours[key] == "252"
                    for key in d.keys()))


# Each under the first cell of its row in TABLE. The first that fits counts.
Rules = dict[str, Callable[[Difference], bool]]
ROCE_RULES: Rules = {
    "Join an address that is not multicast, on RoCE": group_must_be_multicast,
    "A listener is bound to a loopback address": loopback_listener_is_private,
    "Only the server of a RoCE connection has a type of service":
        child_has_listeners_tos,
}
IWARP_RULES: Rules = {
    "252 bytes of private data on siw": siw_sends_252_bytes,
    "Connect to a loopback address": loopback_connects,
}
COMMON_RULES: Rules = {
    "Resolve on an idle id, with families that differ": mismatch_does_not_bind,
    "A bind or resolve fails": failure_leaves_no_trace,
    "Resolve a loopback or wildcard destination": loopback_resolves,
    "Bind a port that is in use, with a loopback address on either side":
        loopback_shares_port,
}

# What the steps that were alike must include, for each 100 sequences.
EVERYWHERE = {
    "type=CONNECT_REQUEST": 50,
    "type=ESTABLISHED": 30,
    "type=DISCONNECTED": 15,
    "type=REJECTED": 5,
    "type=ADDR_ERROR": 1,
    "errno=EINVAL": 100,
    "errno=EADDRINUSE": 1,
    "errno=EADDRNOTAVAIL": 1,
}
ON_ROCE = {
    "type=CONNECT_RESPONSE": 5,
    "type=MULTICAST_JOIN": 5,
    "type=UNREACHABLE": 1,
}
LEAST_SHARE_ALIKE = 0.75


def read_sequences(path: str) -> list[list[str]]:
    lines = Path(path).read_text().splitlines()
    return [list(steps) for _, steps
            in groupby(lines, lambda line: line.split(maxsplit=2)[1])]


def is_roce(sequences: list[list[str]]) -> bool:
    return any("transport=roce" in line for line in sequences[0])


def show(d: Difference) -> None:
    print("unexplained:", " ".join(
        f"{key[len('call.'):]}={value}" for key, value in d.ours.fields.items()
        if key.startswith("call.")))
    print("  ours/stock:", " ".join(
        f"{key}={d.ours[key]}/{d.stock[key]}" for key in d.keys()[:12]))


def judge(ours: list[str], stock: list[str],
          rules: Rules) -> tuple[list[str], str]:
    """The steps up to the first difference, and its rule. After one, the two
    sides are in different states and the rest says nothing."""
    for index, (our_line, stock_line) in enumerate(zip(ours, stock,
                                                       strict=True)):
        if our_line == stock_line:
            continue
        d = Difference(Step(our_line), Step(stock_line), ours[:index])
        for situation, rule in rules.items():
            if rule(d):
                return d.earlier, situation
        show(d)
        return d.earlier, "unexplained"
    return ours, "alike"


def shortfalls(alike: list[str], sequences: list[list[str]]) -> list[str]:
    text = "\n".join(alike)
    wanted = EVERYWHERE | (ON_ROCE if is_roce(sequences) else {})
    steps = sum(map(len, sequences))
    found = []
    print(f"{len(alike)} of {steps} steps are alike")
    if not alike or len(alike) < steps * LEAST_SHARE_ALIKE:
        found.append("steps")
    for word, rate in wanted.items():
        count = text.count(word)
        print(f"{count:6} {word}")
        if count * 100 < rate * len(sequences):
            found.append(word)
    return found


def rules_for(sequences: list[list[str]]) -> Rules:
    # All that the rules allow is in rdma_cm or our siw, which a mixed stack
    # lacks too.
    if os.getenv("MODULES", "ours") != "ours":
        return {}
    rules = (ROCE_RULES if is_roce(sequences) else IWARP_RULES) | COMMON_RULES
    table = TABLE.read_text()
    for situation in rules:
        if f"* - {situation}\n" not in table:
            sys.exit(f"{TABLE.name} has no row: {situation}")
    return rules


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    ours, stock = map(read_sequences, sys.argv[1:])
    if len(ours) != len(stock):
        sys.exit(f"{len(ours)} sequences against {len(stock)}")
    rules = rules_for(ours)
    verdicts: Counter[str] = Counter()
    alike = []
    for our_lines, stock_lines in zip(ours, stock):
        steps, verdict = judge(our_lines, stock_lines, rules)
        alike += steps
        verdicts[verdict] += 1
    for verdict, count in verdicts.most_common():
        print(f"{count:6} sequences: {verdict}")
    missing = shortfalls(alike, ours)
    missing += [situation for situation in rules if not verdicts[situation]]
    for what in missing:
        print("too few were seen:", what)
    return 1 if missing or verdicts["unexplained"] else 0


if __name__ == "__main__":
    sys.exit(main())
