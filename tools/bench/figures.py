# SPDX-License-Identifier: GPL-2.0
"""Which figures each row of the benchmark yields, and their values."""

import statistics
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

# The values, indexed by (sample, figure, column) and then by round.
Samples = dict[tuple[str, str, int], dict[int, float]]


class Figure(NamedTuple):
    sample: str
    name: str
    title: str
    divisor: int = 1
    # The headings of the two columns, if those are not the two stacks.
    heads: tuple[str, ...] = ()
    # If set, the first column shows the second column of this other sample.
    against: str = ""
    plotted: bool = False

    def columns(self, samples: Samples) -> list[list[float]]:
        """The values of each column, in the order of their rounds."""
        keys = [(self.against, self.name, 1) if self.against
                else (self.sample, self.name, 0), (self.sample, self.name, 1)]
        return [[value / self.divisor
                 for _, value in sorted(samples[key].items())] for key in keys]

    def ratios(self, samples: Samples) -> list[float]:
        """One ratio for each round, since the machine's speed drifts."""
        return [other / base for base, other in zip(*self.columns(samples))
                if base]


def compared(sample: str, title: str, name: str = "us",
             divisor: int = 1) -> Figure:
    return Figure(sample, name, title, divisor, plotted=True)


SIZES = ("ours, fewer", "ours, ten times as many")
CABLE = ("stock to stock", "this pair")
FABRICS = ("a tenth of the hosts", "all hosts")


def scale(fabric: str, name: str) -> list[Figure]:
    figures = [("us", "CPU time (us each)", 1),
               ("all", "all established (ms)", 1000),
               ("slowest", "slowest connect (ms)", 1000),
               ("timeouts", "protocol timeouts", 1),
               ("repeats", "retransmissions and early copies", 1),
               ("overruns", "MADs lost at a full ring", 1)]
    if fabric == "ib":
        figures.append(("queries", "SA queries", 1))
    return [Figure(f"{work}-{fabric}", figure, f"{name}, {title}: {what}",
                   divisor, heads=FABRICS)
            for work, title in (("incast", "1,000 to one"),
                                ("mesh", "128 all to all"))
            for figure, what, divisor in figures]


ROWS = {
    "serial": [compared("serial", "One at a time, made-up QPs (us)"),
               compared("serial", "The same, until established (us)", "setup"),
               Figure("floor-ud", "us", "Floor: five UD messages (us)"),
               Figure("floor-tcp", "us", "Floor: TCP connect, close (us)")],
    "irdma": [compared("irdma", "One at a time, irdma's profile (us)")],
    "rxe": [compared("rxe", "One at a time, QPs on rxe (us)")],
    "siw": [compared("siw", "One at a time, QPs on siw (us)")],
    "storm": [compared("storm", "10,000 at once (us each)"),
              Figure("storm", "sent", "Messages sent in that storm"),
              Figure("storm", "retransmits", "Retransmissions among them"),
              compared("squall", "1,000 at once (us each)"),
              Figure("storm", "us", "1,000 and 10,000 at once (us each)",
                     heads=SIZES, against="squall")],
    "kernel": [compared("kernel", "Kernel consumer, one at a time (us)"),
               compared("crowd", "Kernel consumer, 300 at once (us each)"),
               Figure("sleeper", "us", "The same while a handler sleeps")],
    "reconnect": [compared("reconnect", "2,000 reconnect (us each)")],
    "loss": [compared("paced", "99th percentile at 2% loss (ms)", "p99", 1000),
             *(Figure(f"lost-{message.lower()}", "us",
                      f"First contact, {message} lost (ms)", 1000)
               for message in ("REQ", "REP", "RTU", "DREQ"))],
    "memory": [compared("memory", "Kernel memory per end (bytes)", "bytes")],
    "hold": [Figure("hold", name, f"10,000 and 100,000 held ({unit})",
                    heads=SIZES)
             for name, unit in (("us", "us each"),
                                ("bytes", "bytes per end"))],
    "ib": [compared("ib", "InfiniBand, 1,000 at once (us each)"),
           Figure("ib", "queries", "SA queries in that storm")],
    "cable": [Figure(f"{work}-{client}-{server}", "us",
                     f"{title}, {client} to {server} (us each)", heads=CABLE,
                     against=f"{work}-stock-stock")
              for work, title in (("remote", "One at a time"),
                                  ("remote-storm", "1,000 at once"))
              for client, server in (("ours", "ours"), ("ours", "stock"),
                                     ("stock", "ours"))],
    "fan-out": [compared("fan-out", "64 to each of 240 addresses (us each)"),
                Figure("fan-out", "excess", "Excess messages, of 1,000"),
                compared("interleaved", "The same, interleaved (us each)"),
                Figure("interleaved", "excess", "Excess messages, of 1,000")],
    "gid": [Figure(f"gid-{count}", name, f"GID lookup, {title}, {what} (ns)",
                   heads=("ib_core's search", "our table"))
            for count, title in ((1, "1 address"), (500, "500 addresses"))
            for name, what in (("last", "last slot"), ("miss", "a miss"),
                               ("port", "last slot of a given port"))],
    "show": [*(Figure(f"{form}-{ids}", "us", f"{ids:,} ids, {title} (ms)",
                      1000, heads=("rdma resource show", "rdmacm show"))
               for form, title in (("show", "text"), ("json", "JSON"))
               for ids in (10, 10000)),
             Figure("stats-10000", "us", "rdmacm stats (ms)", 1000,
                    heads=("10 ids", "10,000 ids"), against="stats-10")],
    "mapper": [Figure(f"mapper-{count}", name,
                      f"{title}, {count} listeners (us each)",
                      heads=("iwpmd", "rdmapmd"))
               for name, title in (("listen", "Listen"), ("us", "Connect"))
               for count in (10, 500)],
    "load": [Figure(f"{work}-{count}", "us",
                    f"{work.title()} the modules, {devices} (ms)", 1000)
             for work in ("load", "unload")
             for count, devices in ((1, "1 device"), (8, "8 devices"))],
    "nvme": [Figure(f"nvme-{count}", "us",
                    f"{count} NVMe-oF queues reconnect (ms)", 1000)
             for count in (2, 64)],
    "removal": [Figure(f"removal-{count}", "us",
                       f"Remove a device with {count:,} ids (ms)", 1000)
                for count in (10, 10000)],
    "sdp": [Figure(f"{work}-{other}", unit, f"{title}, against {name}",
                   heads=("the other", "SDP"))
            for work, unit, title in (
                ("trip", "us", "64-byte round trip (us)"),
                ("stream", "mbit", "64 KiB stream (Mb/s)"))
            for other, name in (("rsockets", "rsockets"), ("tcp", "TCP"),
                                ("verbs", "verbs"))],
    "sdp-request": [Figure(f"request-{other}", "us",
                           f"Connect, request, close (us), against {name}",
                           heads=("the other", "SDP"))
                    for other, name in (("rsockets", "rsockets"),
                                        ("tcp", "TCP"))],
    "sdp-many": [Figure("sdp-many", name, title, divisor,
                        heads=("500 open", "5,000 open"))
                 for name, title, divisor in (
                     ("us", "Connect, request, close (us)", 1),
                     ("open", "Opening them (us each)", 1),
                     ("bytes", "Memory at rest, both ends (KiB)", 1024))],
    "fallback": [Figure(f"fallback-{work}", unit, title,
                        heads=("TCP", "after a fallback"))
                 for work, unit, title in (
                     ("trip", "us", "64-byte round trip (us)"),
                     ("stream", "mbit", "64 KiB stream (Mb/s)"),
                     ("request", "us", "Connect, request, close (us)"))],
    "zcopy": [Figure(f"zcopy-{kib}", "mbit", f"{kib} KiB writes (Mb/s)",
                     heads=("copied", "by RDMA Read"))
              for kib in (16, 64, 256, 1024)],
    "scale-roce": scale("roce", "RoCE"),
    "scale-ib": scale("ib", "InfiniBand"),
}
# These need two guests.
PAIR_ROWS = ["cable", "fan-out"]
# These run only if named: once, in a guest each, and by instruction count.
SCALE_ROWS = ["scale-roce", "scale-ib"]


def read_samples(paths: list[Path]) -> Samples:
    samples: Samples = defaultdict(dict)
    for path in paths:
        for line in path.read_text().splitlines():
            sample, name, column, turn, value = line.split()
            samples[sample, name, int(column)][int(turn)] = float(value)
    return samples


def summary(values: list[float], form: str = ",.0f") -> str:
    if not values:
        return "-"
    middle, low, high = (format(value, form) for value in (
        statistics.median(values), min(values), max(values)))
    return f"{middle} ({low} to {high})"
