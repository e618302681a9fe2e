#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Fail unless "rdmacm -j gid" lists what sysfs has, for this namespace."""

import ipaddress
import json
import subprocess
import sys
from pathlib import Path

Entry = tuple[str, int, int, str, str, str]


def read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def type_of(port: Path, slot: str, gid: ipaddress.IPv6Address) -> str:
    if read(port / "link_layer") == "InfiniBand":
        return "infiniband"
    if read(port / "gid_attrs/types" / slot) != "RoCE v2":
        return "roce-v1"
    return "roce-v2-ipv4" if gid.ipv4_mapped else "roce-v2-ipv6"


def in_sysfs() -> set[Entry]:
    entries = set()
    for file in Path("/sys/class/infiniband").glob("*/ports/*/gids/*"):
        port = file.parents[1]
        gid = ipaddress.IPv6Address(read(file) or "::")
        # An iWARP port shows its MAC address there, which no packet uses.
        if int(gid) and "RNIC" not in read(port.parents[1] / "node_type"):
            entries.add((port.parents[1].name, int(port.name), int(file.name),
                         gid.exploded, type_of(port, file.name, gid),
                         read(port / "gid_attrs/ndevs" / file.name)))
    return entries


def main() -> int:
    listed = [(entry["device"], entry["port"], entry["slot"],
               ipaddress.IPv6Address(entry["gid"]).exploded, entry["type"],
               entry.get("netdev", ""))
              for entry in json.loads(subprocess.check_output(
                  ["rdmacm", "-j", "gid"]))]
    wanted = in_sysfs()
    for entry in sorted(wanted ^ set(listed)):
        print("only in", "sysfs:" if entry in wanted else "the table:", *entry)
    print(len(listed), "entries")
    return 0 if wanted and sorted(listed) == sorted(wanted) else 1


if __name__ == "__main__":
    sys.exit(main())
