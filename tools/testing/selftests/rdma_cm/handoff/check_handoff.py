#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: check_handoff.py CAPTURE PORT,ROLE[,FLAG]...
       check_handoff.py --show CAPTURE

Check what tshark finds in each run of the handoff example, given the port and
the MPA role of the side that listened. Prints TAP.
"""

import subprocess
import sys
from itertools import groupby

from tap import Tap

FIELDS = ["tcp.stream", "tcp.srcport", "tcp.dstport", "tcp.payload",
          "iwarp_mpa.key.req", "iwarp_mpa.key.rep", "iwarp_mpa.rev",
          "iwarp_mpa.crc_flag", "iwarp_rdma.opcode", "_ws.malformed"]
OPCODES = ["Write", "Read Request", "Read Response", "Send"]
GREETING = "Hello, in plain TCP\n"
QUESTION, CONSENT = "Shall we switch?\n", "Yes, from here on\n"


class Segment:
    def __init__(self, line: str) -> None:
        (self.stream, self.source, self.target, payload, request, reply,
         self.revision, self.crc, opcodes, self.malformed) = line.split("\t")
        self.payload = bytes.fromhex(payload)
        self.kinds = [OPCODES[int(opcode, 0)]
                      for opcode in opcodes.split(",") if opcode]
        if request or reply:
            self.kinds = ["MPA Request" if request else "MPA Reply"]


def decode(capture: str) -> list[Segment]:
    text = subprocess.check_output(
        ["tshark", "-n", "-o", "tcp.try_heuristic_first:TRUE", "-r", capture,
         "-T", "fields", *(f"-e{field}" for field in FIELDS),
         "tcp.len > 0 and not tcp.analysis.retransmission and "
         "not tcp.analysis.spurious_retransmission"],
        text=True, stderr=subprocess.DEVNULL)
    return [Segment(line) for line in text.splitlines()]


def show(segments: list[Segment]) -> None:
    started = False
    for segment in segments:
        started = started or bool(segment.kinds)
        what = (", ".join(segment.kinds) if started
                else f"plain {segment.payload!r}")
        if what:
            print(f"stream {segment.stream}  {segment.source:>5} -> "
                  f"{segment.target:<5}  {what}")


def expect(what: str, got: object, want: object) -> None:
    if got != want:
        raise ValueError(f"{what}: {got!r}, not {want!r}")


def check(everything: list[Segment], port: str, role: str,
          *flags: str) -> None:
    def is_initiators(segment: Segment) -> bool:
        return (segment.source == port) == (role == "initiator")

    segments = [s for s in everything if port in (s.source, s.target)]
    expect("TCP streams", len({s.stream for s in segments}), 1)
    expect("malformed", [s.kinds for s in segments if s.malformed], [])
    start = next((i for i, s in enumerate(segments) if s.kinds), 0)
    for initiator, last in (True, QUESTION), (False, CONSENT):
        expect("plain bytes", b"".join(s.payload for s in segments[:start]
                                       if is_initiators(s) == initiator),
               (GREETING + last).encode())

    for frame in segments[start:start + 2]:
        expect("revision", frame.revision,
               "1" if "revision-1" in flags else "2")
    expect("CRC in the Reply", segments[start + 1].crc in ("1", "True"),
           "crc" in flags)

    first = "peer-to-peer" not in flags
    want = [(True, "MPA Request"), (False, "MPA Reply")]
    if not first:
        want.append((True, "Write"))
    for side in first, not first:
        want += [(side, "Write"), (side, "Read Request"),
                 (not side, "Read Response"), (side, "Send")]
    messages = [(is_initiators(s), kind) for s in segments for kind in s.kinds]
    expect("messages", [message for message, _ in groupby(messages)], want)


def main(args: list[str]) -> int:
    if args[0] == "--show":
        show(decode(args[1]))
        return 0
    segments = decode(args[0])
    tap = Tap()
    for run in args[1:]:
        try:
            check(segments, *run.split(","))
            tap.result(run)
        except ValueError as error:
            tap.result(run, [str(error)])
    return tap.end()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
