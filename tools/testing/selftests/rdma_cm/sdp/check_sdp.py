#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: check_sdp.py CAPTURE CLIENT SERVER

Check what tshark finds in the "half close" case of sdp_calls, between these
two IPv4 addresses.
"""

import subprocess
import sys
from ipaddress import IPv4Address, IPv6Address

HEADER = ["bsdh.mid", "bsdh.bufs", "bsdh.len", "bsdh.mseq", "bsdh.mseqack"]
HELLO, HELLO_ACK, DISCONN, DATA = 0, 1, 2, 0xff
BUFFERS = 6


def decode(capture: str, where: str, fields: list[str]) -> list[list[str]]:
    """Without duplicates. Only a second pass knows that a REQ is SDP's."""
    text = subprocess.check_output(
        ["tshark", "-2", "-n", "-r", capture, "-T", "fields", "-Y", where,
         "-eip.src", "-e_ws.malformed", "-einfiniband.cm.req.serviceid",
         *(f"-einfiniband_sdp.{field}" for field in fields)],
        text=True, stderr=subprocess.DEVNULL)
    return [line.split("\t") for line in dict.fromkeys(text.splitlines())]


def expect(what: str, got: object, want: object) -> None:
    if got != want:
        sys.exit(f"{what}: {got!r}, not {want!r}")


def check_side(rows: list[list[str]], address: str, greeting: list[int],
               text: str) -> list[list[int]]:
    headers = [[int(value, 0) for value in row[3:3 + len(HEADER)]]
               for row in rows if row[0] == address]
    expect(f"the headers from {address}",
           [header[:4] for header in headers[:3]],
           [greeting, [DATA, BUFFERS, 16 + len(text), 1],
            [DISCONN, BUFFERS, 16, 2]])
    return headers


def main(capture: str, client: str, server: str) -> None:
    hello = {"majv": 2, "minv": 2, "ipv": 4, "cap_invalidate": 1,
             "maxadverts": 1, "desremrcvsz": 4096, "localrcvsz": 4096}
    fields = [*hello, "src_ip", "dst_ip"]
    # It takes the empty private data of other CM messages for a Hello.
    rows = decode(capture, "infiniband_sdp and infiniband_sdp.bsdh.len > 0",
                  HEADER + [f"hh.{field}" for field in fields])
    # It also throws on a Data message without payload, after the header.
    expect("what tshark calls malformed",
           [[row[0], *(int(value, 0) for value in row[3:3 + len(HEADER)])]
            for row in rows if row[1]],
           [[client, DATA, BUFFERS, 16, 3, 2]])
    sent = check_side(rows, client, [HELLO, BUFFERS, 92, 0], "question")
    answers = check_side(rows, server, [HELLO_ACK, BUFFERS, 196, 0], "answer")
    expect("the client's acks", [header[4] for header in sent[:3]], [0, 0, 0])
    expect("the server's", [header[4] for header in answers[:3]], [0, 2, 2])

    request = dict(zip(fields, rows[0][3 + len(HEADER):]))
    expect("the port space", int(rows[0][2], 0) >> 16, 1)
    expect("Hello", {name: int(request[name], 0) for name in hello}, hello)
    for name, address in ("src_ip", client), ("dst_ip", server):
        expect(name, int(IPv6Address(request[name])),
               int(IPv4Address(address)))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
