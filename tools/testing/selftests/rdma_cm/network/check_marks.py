#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: check_marks.py SERVER_TOS,CLIENT_TOS,CAPTURE,NAME...

Each capture holds whole connections from one client to one server. Check the
type of service that tshark finds in each end's packets. A client's REQ may
have none, since it has not heard from the server yet. Prints TAP.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tap import Tap

PCAP_HEADER_LEN = 24
ECN_BITS = 3
EARLY_COPY = 0xff00
MESSAGES = {0x10: "REQ", 0x11: "MRA", 0x12: "REJ", 0x13: "REP", 0x14: "RTU",
            0x15: "DREQ", 0x16: "DREP"}
SYN, RST, ACK = 0x02, 0x04, 0x10
FIELDS = ("ip.src ipv6.src ip.dsfield ipv6.tclass infiniband.bth.opcode "
          "infiniband.mad.attributeid tcp.flags tcp.len").split()

# What each end must have sent, by the kind of the client's first packet.
REQUIRED = {
    "REQ": {"server": {"REP", "data"}, "client": {"RTU", "data"}},
    "SYN": {"server": {"SYN-ACK", "data"}, "client": {"data"}},
}


class Packet(NamedTuple):
    source: str
    tos: int
    kind: str


def kind_of(opcode: str, attribute: str, flags: str, length: str) -> str:
    """Empty for a packet of no connection: a hello, a reset, or other IP."""
    if attribute:
        return MESSAGES.get(int(attribute, 0) & ~EARLY_COPY, "")
    if opcode:
        return "data"
    if not flags or int(flags, 0) & RST:
        return ""
    if int(flags, 0) & SYN:
        return "SYN-ACK" if int(flags, 0) & ACK else "SYN"
    return "data" if int(length) else "ACK"


def count_frames(records: bytes) -> int:
    count = offset = 0
    while offset < len(records):
        offset += 16 + int.from_bytes(records[offset + 8:offset + 12],
                                      sys.byteorder)
        count += 1
    return count


def decode(captures: list[bytes]) -> Iterator[list[Packet]]:
    """tshark is slow to start, so it gets all the captures as one."""
    bodies = [capture[PCAP_HEADER_LEN:] for capture in captures]
    lines = subprocess.check_output(
        ["tshark", "-n", "-r", "-", "-T", "fields", "-E", "occurrence=f",
         *(f"-e{field}" for field in FIELDS)],
        input=captures[0][:PCAP_HEADER_LEN] + b"".join(bodies),
    ).decode().splitlines()
    for body in bodies:
        count = count_frames(body)
        rows = [line.split("\t") for line in lines[:count]]
        del lines[:count]
        yield [Packet(row[0] or row[1], int(row[2] or row[3], 0) & ~ECN_BITS,
                      kind) for row in rows if (kind := kind_of(*row[4:]))]


def problems(packets: list[Packet], wanted: dict[str, int]) -> Iterator[str]:
    if not packets or packets[0].kind not in REQUIRED:
        yield "the capture does not begin with a request"
        return
    sent: dict[str, set[str]] = {"client": set(), "server": set()}
    for source, tos, kind in packets:
        role = "client" if source == packets[0].source else "server"
        sent[role].add(kind)
        if tos != wanted[role] and (tos or kind != "REQ"):
            yield f"the {role}'s {kind} has {tos:#x}, not {wanted[role]:#x}"
    for role, kinds in REQUIRED[packets[0].kind].items():
        for kind in kinds - sent[role]:
            yield f"the {role} has sent no {kind}"
    if (packets[0].kind == "REQ" and
            "DREQ" not in sent["client"] | sent["server"]):
        yield "neither end has sent a DREQ"


def main(*arguments: str) -> int:
    cases = [argument.split(",", 3) for argument in arguments]
    decoded = decode([Path(case[2]).read_bytes() for case in cases])
    tap = Tap()
    for (server, client, _, name), packets in zip(cases, decoded):
        tap.result(name, problems(packets, {"server": int(server, 0),
                                            "client": int(client, 0)}))
    return tap.end()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
