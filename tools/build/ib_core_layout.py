#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: ib_core_layout.py KDIR KROOT RELEASE HEADER

For "rdma resource show cm_id", ib_core reads three fields of an id at offsets
that were compiled into it. Write those offsets, from its BTF, and its build
id to a header. If any of them cannot be found, all are written as 0.
"""

import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True
import vmlinux  # noqa: E402

STRUCT = "rdma_id_private"
MACROS = {
    "state": "IB_CORE_CM_ID_STATE_OFFSET",
    "qp_num": "IB_CORE_CM_ID_QPN_OFFSET",
    "res": "IB_CORE_CM_ID_RES_OFFSET",
}

# The magic, the version, no flags, the header's size and the types' offset.
BTF_START = struct.pack("<HBBII", 0xeb9f, 1, 0, 24, 0)
BTF_KIND_STRUCT = 4
BTF_KIND_LAST = 19
# Bytes that follow a type record, by kind: once, and for each of its items.
BTF_TAIL = {1: 4, 3: 12, 14: 4, 17: 4}
BTF_ITEM = {4: 12, 5: 12, 6: 8, 13: 8, 15: 12, 19: 12}


def string_at(table: bytes, offset: int) -> str:
    return table[offset:table.index(0, offset)].decode("latin-1")


def elf_section(elf: bytes, name: str) -> bytes:
    if not elf.startswith(b"\x7fELF\x02\x01"):
        raise ValueError("not a 64-bit little-endian ELF file")
    table, size, count, names = struct.unpack_from("<Q10xHHH", elf, 0x28)
    headers = [struct.unpack_from("<I20xQQ", elf, table + i * size)
               for i in range(count)]
    for label, start, length in headers:
        if string_at(elf, headers[names][1] + label) == name:
            return elf[start:start + length]
    raise ValueError(f"no {name} section")


def flat_btf(image: bytes) -> bytes:
    """arm64's Image has no sections. The kernel's own BTF is by far the
    largest in it, and its strings follow its types."""
    found = []
    for match in re.finditer(re.escape(BTF_START), image):
        types_len, strings, strings_len = \
            struct.unpack_from("<3I", image, match.end())
        if strings == types_len:
            found.append(image[match.start():
                               match.end() + 12 + types_len + strings_len])
    if not found:
        raise ValueError("no BTF in the kernel's image")
    return max(found, key=len)


def btf_tables(binary: bytes) -> tuple[bytes, bytes]:
    """The type records and the strings."""
    flat = binary[0x38:0x3c] == b"ARM\x64"
    btf = flat_btf(binary) if flat else elf_section(binary, ".BTF")
    magic, header, types, types_len, strings, strings_len = \
        struct.unpack_from("<H2x5I", btf)
    if magic != 0xeb9f:
        raise ValueError("bad BTF magic")
    body = btf[header:]
    return body[types:types + types_len], body[strings:strings + strings_len]


def btf_structs(types: bytes) -> Iterator[tuple[int, bytes]]:
    """Each struct's name offset and member records."""
    at = 0
    while at < len(types):
        name, info = struct.unpack_from("<II", types, at)
        kind, items = info >> 24 & 0x1f, info & 0xffff
        if kind > BTF_KIND_LAST:
            raise ValueError(f"unknown BTF kind {kind}")
        start = at + 12
        at = start + BTF_TAIL.get(kind, 0) + BTF_ITEM.get(kind, 0) * items
        if kind == BTF_KIND_STRUCT:
            yield name, types[start:at]


def member_offsets(module: bytes, base: bytes) -> dict[str, int]:
    types, own_strings = btf_tables(module)
    # A module's string offsets carry on from the end of the kernel's.
    strings = btf_tables(base)[1] + own_strings
    for name, members in btf_structs(types):
        if string_at(strings, name) != STRUCT:
            continue
        # The top byte is a bit field's width.
        found = {string_at(strings, label): bits // 8
                 for label, _, bits in struct.iter_unpack("<III", members)
                 if bits % 8 == 0 and bits >> 24 == 0}
        if found.keys() >= MACROS.keys():
            return {macro: found[field] for field, macro in MACROS.items()}
    raise ValueError(f"no struct {STRUCT} with the expected members")


def build_id(module: bytes) -> bytes:
    note = elf_section(module, ".note.gnu.build-id")
    (length,) = struct.unpack_from("<4xI", note)
    return note[16:16 + length]


def read_ib_core(kroot: Path, release: str) -> bytes:
    for lib in "lib", "usr/lib":
        core = kroot / lib / "modules" / release / "kernel/drivers/infiniband"
        for path in sorted(core.glob("core/ib_core.ko*")):
            return vmlinux.decompress(path.read_bytes())
    raise ValueError(f"no ib_core.ko in {kroot / 'lib/modules' / release}")


def read_base(kdir: Path, kroot: Path, release: str) -> bytes:
    if (kdir / "vmlinux").exists():
        return (kdir / "vmlinux").read_bytes()
    return vmlinux.extract(kroot / "boot" / f"vmlinuz-{release}")


def definitions(kdir: Path, kroot: Path, release: str) -> dict[str, object]:
    try:
        module = read_ib_core(kroot, release)
        return {**member_offsets(module, read_base(kdir, kroot, release)),
                "IB_CORE_BUILD_ID": ", ".join(f"{byte:#04x}"
                                              for byte in build_id(module))}
    except (OSError, ValueError, IndexError, struct.error) as error:
        print(f"warning: ib_core's layout is unknown ({error}): "
              "'rdma resource' will not list our ids", file=sys.stderr)
        return dict.fromkeys([*MACROS.values(), "IB_CORE_BUILD_ID"], 0)


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    kdir, kroot, release, output = sys.argv[1:]
    text = "/* Generated by tools/build/ib_core_layout.py. */\n"
    for macro, value in definitions(Path(kdir), Path(kroot), release).items():
        text += f"#define {macro} {value}\n"

    # Leaving an identical header alone keeps the build incremental.
    header = Path(output)
    if not header.exists() or header.read_text() != text:
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(text)


if __name__ == "__main__":
    main()
