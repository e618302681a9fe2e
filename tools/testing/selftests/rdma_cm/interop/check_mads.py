#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: check_mads.py CAPTURE ROLE,SCENARIO,FOLDER...

Compare the MADs that this end sent, as tshark decodes them, with what the two
cm_endpoint programs of each exchange recorded in FOLDER. Prints TAP.
"""

import os
import subprocess
import sys
from ipaddress import IPv6Address, ip_address
from pathlib import Path
from xml.etree import ElementTree

from tap import Tap

Fields = dict[str, int | bytes]

ATTRIBUTES = {0x10: "REQ", 0x11: "MRA", 0x12: "REJ", 0x13: "REP", 0x14: "RTU",
              0x15: "DREQ", 0x16: "DREP", 0x17: "SIDR_REQ", 0x18: "SIDR_REP"}
# Our hello, and the early copies of REQ, MRA, REP and DREQ.
EXTENSIONS = {0xff00, 0xff10, 0xff11, 0xff13, 0xff15}
EXTENSION_MAGIC = 0x7263

# What the client and the server send.
SCENARIOS = {
    "client-closes": ("REQ RTU DREQ", "REP DREP"),
    "server-closes": ("REQ RTU DREP", "REP DREQ"),
    "hold-request": ("REQ RTU DREQ", "MRA REP DREP"),
    "reject": ("REQ", "REJ"),
    "no-listener": ("REQ", "REJ"),
    "sidr": ("SIDR_REQ", "SIDR_REP"),
    "sidr-reject": ("SIDR_REQ", "SIDR_REP"),
}

HEADER: Fields = {
    "mad.baseversion": 1, "mad.mgmtclass": 7, "mad.classversion": 2,
    "mad.method": 3, "mad.status": 0, "mad.attributemodifier": 0,
    "deth.q_key": 0x80010000, "deth.srcqp": 1, "bth.p_key": 0xffff,
}

PS_TCP, PS_UDP = 0x106, 0x111
REJ_NO_SERVICE, REJ_CONSUMER = 8, 28
SIDR_REJECTED = 2


def shown(value: int | bytes) -> str:
    return hex(value) if isinstance(value, int) else value.hex()


class Mad:
    """Fields have tshark's names, less "infiniband.". It names the MRA and
    SIDR messages but not their fields: those are "START:END" of the data."""

    def __init__(self, packet: ElementTree.Element) -> None:
        self.fields = {
            field.attrib["name"].removeprefix("infiniband."): field.attrib
            for field in packet.iter() if "name" in field.attrib}
        attribute = self.number("mad.attributeid")
        self.is_extension = attribute in EXTENSIONS
        if self.is_extension:
            return
        self.kind = ATTRIBUTES[attribute]
        self.source = self.fields["ip.src" if "ip.src" in self.fields
                                  else "ipv6.src"]["show"]
        self.sender_id = self.number("0:4")
        self.receiver_id = self.number("4:8")

    def raw(self, name: str) -> bytes:
        start, colon, end = name.partition(":")
        if colon:
            return self.raw("mad.data")[int(start):int(end)]
        return bytes.fromhex(self.fields[name]["value"])

    def number(self, name: str) -> int:
        if ":" in name:
            return int.from_bytes(self.raw(name), "big")
        return int(self.fields[name]["show"], 0)

    def differences(self, expected: Fields) -> list[str]:
        wrong = [f"tshark says {self.fields[name].get('showname', name)}"
                 for name in ("_ws.malformed", "_ws.expert")
                 if name in self.fields]
        for name, want in expected.items():
            if ":" not in name and name not in self.fields:
                wrong.append(f"no field {name}")
                continue
            got: int | bytes = (self.number(name) if isinstance(want, int)
                                else self.raw(name))
            if got != want:
                wrong.append(f"{name} is {shown(got)}, not {shown(want)}")
        return wrong


def decode(capture: str) -> list[Mad]:
    # RoCE leaves the UDP checksum 0, on IPv6 too.
    pdml = subprocess.check_output([
        "tshark", "-n", "-o", "udp.ignore_ipv6_zero_checksum:TRUE",
        "-r", capture, "-T", "pdml", "infiniband.bth.destqp == 1"])
    return [Mad(packet) for packet in ElementTree.fromstring(pdml)]


class End:
    """What one cm_endpoint recorded."""

    def __init__(self, path: Path) -> None:
        self.text = dict(line.split("=") for line in path.read_text().split())
        self.data = bytes.fromhex(self.text["data"])

    def __getitem__(self, name: str) -> int:
        return int(self.text[name])


class Exchange:
    def __init__(self, scenario: str, folder: Path, mads: list[Mad]) -> None:
        self.scenario = scenario
        self.folder = folder
        self.client = End(folder / "client")
        self.source = ip_address(self.client.text["address"])
        self.target = ip_address(self.client.text["peer_address"])
        datagram = scenario.startswith("sidr")
        self.service_id = ((PS_UDP if datagram else PS_TCP) << 16 |
                           self.client["peer_port"])

        # The service finds the request, and its id all that follows.
        self.request = next(mad for mad in mads
                            if mad.kind.endswith("REQ") and
                            mad.number("8:16") == self.service_id)
        client_id = self.request.sender_id
        self.sent = {
            "client": [mad for mad in mads if mad.source == str(self.source)
                       and mad.sender_id == client_id],
            "server": [mad for mad in mads if mad.source == str(self.target)
                       and client_id == (mad.sender_id if datagram
                                         else mad.receiver_id)],
        }

    @property
    def server(self) -> End:
        return End(self.folder / "server")

    def first(self, kind: str) -> Mad:
        return next(mad for mads in self.sent.values() for mad in mads
                    if mad.kind == kind)

    def transaction_of(self, mad: Mad) -> Fields:
        return {"mad.transactionid": mad.number("mad.transactionid")}

    def req(self) -> Fields:
        client, version = self.client, self.source.version
        gid = "gid_ipv4" if version == 4 else "gid"
        mapped = b"\0" * 10 + b"\xff\xff" if version == 4 else b""
        return within("cm.req.", {
            "serviceid": self.service_id,
            "localcaguid": client["guid"],
            "localqpn": client["qpn"],
            "responderres": client["responder_resources"],
            "initdepth": client["initiator_depth"],
            "e2eflowctrl": client["flow_control"],
            "retrcount": client["retry_count"],
            "rnrretrcount": client["rnr_retry_count"],
            "pppmtu": client["mtu"],
            "prim_tfcclass": client["tos"],
            f"prim_local{gid}": self.source.packed,
            f"prim_remote{gid}": self.target.packed,
            "transpsvctype": 0, "srq": 0, "rdcexist": 0, "pkey": 0xffff,
            "remoteresptout": 20, "localresptout": 20, "maxcmretr": 15,
            "alt_localgid": bytes(16), "alt_remotegid": bytes(16),
            "ip_cm.majv": 0, "ip_cm.minv": 0, "ip_cm.ipv": version,
            "ip_cm.sport": client["port"],
            f"ip_cm.sip{version}": self.source.packed,
            f"ip_cm.dip{version}": self.target.packed,
            "ip_cm.private": client.data,
            # A QP that never connected was not told its PSN.
            **({"startpsn": client["psn"]}
               if "RTU" in SCENARIOS[self.scenario][0] else {}),
        }) | {
            # tshark shows only the last four bytes of an IPv4 address.
            "56:88": mapped + self.source.packed + mapped + self.target.packed,
            "140:176": self.ip_header(),
        }

    def ip_header(self) -> bytes:
        return (bytes([0, self.source.version << 4]) +
                self.client["port"].to_bytes(2, "big") +
                IPv6Address(int(self.source)).packed +
                IPv6Address(int(self.target)).packed)

    def rep(self) -> Fields:
        server = self.server
        return self.transaction_of(self.request) | within("cm.rep.", {
            "remotecommid": self.request.sender_id,
            "localqpn": server["qpn"],
            "startpsn": server["psn"],
            "respres": server["responder_resources"],
            "initdepth": server["initiator_depth"],
            "e2eflowctrl": server["flow_control"],
            "rnrretrcount": server["rnr_retry_count"],
            "srq": 0,
            "localcaguid": server["guid"],
            "private": server.data,
        })

    def mra(self) -> Fields:
        # It acknowledges a REQ, and asks for the service timeout 24.
        return self.transaction_of(self.request) | {
            "0:4": self.first("REP").sender_id, "8:9": 0, "9:10": 24 << 3,
            "10:232": bytes(222)}

    def rej(self) -> Fields:
        heard = self.scenario != "no-listener"
        return self.transaction_of(self.request) | within("cm.rej.", {
            "remotecommid": self.request.sender_id,
            "msgrej": 0, "rejinfolen": 0,
            "reason": REJ_CONSUMER if heard else REJ_NO_SERVICE,
            "private": self.server.data if heard else bytes(148),
        })

    def rtu(self) -> Fields:
        return self.transaction_of(self.request) | within("cm.rtu.", {
            "localcommid": self.request.sender_id,
            "remotecommid": self.first("REP").sender_id,
            "private": bytes(224),
        })

    def dreq(self) -> Fields:
        ids = [self.request.sender_id, self.first("REP").sender_id]
        receiver = self.server
        if self.scenario == "server-closes":
            ids.reverse()
            receiver = self.client
        return {"cm.dreq.localcommid": ids[0], "cm.dreq.remotecommid": ids[1],
                "cm.req.remoteqpneecn": receiver["qpn"],
                "cm.dreq.private": bytes(220)}

    def drep(self) -> Fields:
        dreq = self.first("DREQ")
        return self.transaction_of(dreq) | within("cm.drsp.", {
            "localcommid": dreq.receiver_id,
            "remotecommid": dreq.sender_id,
            "private": bytes(224),
        })

    def sidr_req(self) -> Fields:
        return {"4:6": 0xffff, "8:16": self.service_id,
                "16:52": self.ip_header(), "52:232": self.client.data}

    def sidr_rep(self) -> Fields:
        server = self.server
        answer: Fields = {"4:5": SIDR_REJECTED}
        if self.scenario == "sidr":
            answer = {"4:5": 0, "8:11": server["qpn"], "20:24": server["qkey"]}
        return self.transaction_of(self.request) | answer | {
            "5:6": 0, "12:20": self.service_id, "96:232": server.data}

    def check(self, role: str, kind: str) -> list[str]:
        """Every copy counts, since a message may be retransmitted."""
        copies = [mad for mad in self.sent[role] if mad.kind == kind]
        if not copies:
            return ["it was not sent"]
        # Stock takes a REQ that crosses its REJ for a new one, to refuse anew.
        if kind == "REJ" and os.getenv("MODULES") == "stock":
            del copies[1:]
        expected = HEADER | getattr(self, kind.lower())()
        return [text for mad in copies for text in mad.differences(expected)]


def within(prefix: str, fields: Fields) -> Fields:
    return {prefix + name: value for name, value in fields.items()}


def main(capture: str, *exchanges: str) -> int:
    mads = decode(capture)
    results = [("every MAD is well formed",
                [text for mad in mads for text in mad.differences(HEADER | {
                    "mad.classspecific": EXTENSION_MAGIC * mad.is_extension})
                 ])]
    mads = [mad for mad in mads if not mad.is_extension]
    for argument in exchanges:
        role, scenario, folder = argument.split(",", 2)
        exchange = Exchange(scenario, Path(folder), mads)
        kinds = SCENARIOS[scenario][role == "server"].split()
        name = f"{scenario} over IPv{exchange.source.version}"
        results += [(f"{kind} in {name}", exchange.check(role, kind))
                    for kind in kinds]
        # Any answer that is slow in coming may be announced by an MRA.
        results.append((f"nothing else from the {role} in {name}",
                        [mad.kind for mad in exchange.sent[role]
                         if mad.kind not in [*kinds, "MRA"]]))

    tap = Tap()
    for name, problems in results:
        tap.result(name, problems)
    return tap.end()


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
