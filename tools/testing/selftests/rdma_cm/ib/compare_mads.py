#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: compare_mads.py OUR_CAPTURE STOCK_CAPTURE

Compare what two stacks sent for the same connections, as hcasim captured it:
the CM's messages, and its path queries and joins. Every byte of each packet
counts, from the LRH on, but for the fields below, which are random, and one
known difference.
"""

import collections
import struct
import sys
from pathlib import Path
from typing import Iterator

PCAP_HEADER, RECORD_HEADER, ERF_HEADER = 24, 16, 16
LRH, GRH, BTH, DETH, MAD = 8, 40, 12, 8, 256
CLASS_SA, CLASS_CM = 3, 7
LAP, PATH_RECORD, MEMBER_RECORD, SET = 0x19, 0x35, 0x38, 2
# In an SA query: the mask's bit for a service id, and where a group's GID is.
SERVICE_ID_BIT, MASK_END, MGID = 1, 55, slice(56, 72)
TEST_GROUP = bytes([9, 252, 0, 9])

# Offset and length in the MAD.
TID, LOCAL_ID, REMOTE_ID = (8, 8), (24, 4), (28, 4)
RANDOM: dict[int, tuple[str, list[tuple[int, int]]]] = {
    0x10: ("REQ", [LOCAL_ID, (68, 3)]),
    0x11: ("MRA", [LOCAL_ID, REMOTE_ID]),
    0x12: ("REJ", [LOCAL_ID, REMOTE_ID]),
    0x13: ("REP", [LOCAL_ID, REMOTE_ID, (44, 3)]),
    0x14: ("RTU", [LOCAL_ID, REMOTE_ID]),
    0x15: ("DREQ", [LOCAL_ID, REMOTE_ID]),
    0x16: ("DREP", [LOCAL_ID, REMOTE_ID]),
    0x17: ("SIDR_REQ", [LOCAL_ID]),
    0x18: ("SIDR_REP", [LOCAL_ID]),
    PATH_RECORD: ("path query", []),
    MEMBER_RECORD: ("join", []),
}
QPN = {"REQ": slice(56, 59), "REP": slice(36, 39), "DREQ": slice(32, 35)}
FIRST_MADE_UP_QPN = 0x800000
REJ_REASON, BY_CONSUMER = slice(34, 36), bytes([0, 28])
WANTED = {"REQ", "MRA", "REJ", "REP", "RTU", "DREQ", "DREP", "SIDR_REQ",
          "SIDR_REP", "path query", "join"}


def packets(path: str) -> Iterator[bytes]:
    data = Path(path).read_bytes()
    at = PCAP_HEADER
    while at < len(data):
        length, = struct.unpack_from("<I", data, at + 8)
        at += RECORD_HEADER
        yield data[at + ERF_HEADER:at + length]
        at += length


def is_from_cm(mad: bytearray) -> bool:
    """IPoIB and OpenSM talk meanwhile, and the test forges the LAP."""
    if mad[1] != CLASS_SA:
        return mad[1] == CLASS_CM and mad[17] != LAP
    if mad[17] == MEMBER_RECORD:
        return mad[3] == SET and mad[MGID].endswith(TEST_GROUP)
    return (mad[17] == PATH_RECORD and mad[3] < 0x80 and
            bool(mad[MASK_END] & SERVICE_ID_BIT))


def renumber_qp(mad: bytearray, field: slice, numbers: dict[int, int]) -> None:
    """Real QPs are told apart by the order in which they first appear."""
    qpn = int.from_bytes(mad[field], "big")
    if 0 < qpn < FIRST_MADE_UP_QPN:
        number = numbers.setdefault(qpn, len(numbers) + 1)
        mad[field] = number.to_bytes(3, "big")


def as_specified(name: str, mad: bytes) -> bytes:
    """The stock REJ names its own id, though it has sent no MRA."""
    if name != "REJ" or mad[REJ_REASON] != BY_CONSUMER:
        return mad
    at, length = LOCAL_ID
    return mad[:at] + bytes(length) + mad[at + length:]


def messages(path: str) -> list[tuple[str, bytes, bytes]]:
    found, seen = [], set()
    numbers: dict[int, int] = {}
    for packet in packets(path):
        start = LRH + (GRH if packet[1] & 3 == 3 else 0) + BTH + DETH
        headers = bytearray(packet[:start])
        mad = bytearray(packet[start:start + MAD])
        if not is_from_cm(mad) or bytes(mad) in seen:
            continue
        seen.add(bytes(mad))
        name, fields = RANDOM.get(mad[17], (hex(mad[17]), []))
        # The PSN of QP 1 counts all that the port has sent.
        headers[-DETH - 3:-DETH] = bytes(3)
        for at, length in [TID, *fields]:
            # Zero is not random: it means "none".
            mad[at:at + length] = bytes([any(mad[at:at + length])]) * length
        if name in QPN:
            renumber_qp(mad, QPN[name], numbers)
        found.append((name, bytes(headers), bytes(mad)))
    return found


def differences(what: str, ours: bytes, theirs: bytes) -> list[str]:
    if len(ours) != len(theirs):
        return [f"{what} of {len(ours)} and {len(theirs)} bytes"]
    return [f"{what} byte {at} is {a:#04x} and {b:#04x}"
            for at, (a, b) in enumerate(zip(ours, theirs)) if a != b]


def main(first: str, second: str) -> int:
    ours, theirs = messages(first), messages(second)
    kinds = [[name for name, _, _ in side] for side in (ours, theirs)]
    if kinds[0] != kinds[1] or set(kinds[0]) != WANTED:
        print("the messages differ or are incomplete:", *kinds, sep="\n")
        return 1
    faults = [f"message {number}, {a[0]}: {fault}"
              for number, (a, b) in enumerate(zip(ours, theirs))
              for fault in (differences("headers:", a[1], b[1]) +
                            differences("MAD:", a[2],
                                        as_specified(b[0], b[2])))]
    print(*faults, f"compared {dict(collections.Counter(kinds[0]))}", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
