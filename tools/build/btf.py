# SPDX-License-Identifier: GPL-2.0
"""A module's types, in the format of Documentation/bpf/btf.rst."""

from __future__ import annotations

import re
import struct
from typing import NamedTuple

from module_file import Elf, string_at

# The magic, the version, no flags, the header's size and the types' offset.
START = struct.pack("<HBBII", 0xeb9f, 1, 0, 24, 0)
INT, POINTER, STRUCT, ENUM, FORWARD, FUNCTION, LAST_KIND = \
    1, 2, 4, 6, 7, 12, 19
# typedef, volatile, const, restrict and type tags
ALIASES = {8, 9, 10, 11, 18}
# Bytes that follow a type record, by kind: once, and for each of its items.
TAIL = {1: 4, 3: 12, 14: 4, 17: 4}
ITEM = {4: 12, 5: 12, 6: 8, 13: 8, 15: 12, 19: 12}


def kernel_btf(image: bytes) -> bytes:
    """arm64's Image has no sections. The kernel's own BTF is by far the
    largest in it, and its strings follow its types."""
    if image[0x38:0x3c] != b"ARM\x64":
        return Elf(image).section(".BTF")
    found = []
    for match in re.finditer(re.escape(START), image):
        types_len, strings, strings_len = \
            struct.unpack_from("<3I", image, match.end())
        if strings == types_len:
            found.append(image[match.start():
                               match.end() + 12 + types_len + strings_len])
    if not found:
        raise ValueError("no BTF in the kernel's image")
    return max(found, key=len)


class Type(NamedTuple):
    label: int
    kind: int
    size_or_type: int
    items: bytes


class Btf:
    def __init__(self, module: bytes, kernel: bytes) -> None:
        # A module's type numbers and string offsets follow the kernel's.
        self._types = [Type(0, 0, 0, b"")]
        self._strings = b""
        self._add(kernel)
        first = len(self._types)
        self._add(module)
        self._own = {(entry.kind, self._name(entry.label)): entry
                     for entry in self._types[first:]}

    def _add(self, section: bytes) -> None:
        magic, header, at, types_len, strings, strings_len = \
            struct.unpack_from("<H2x5I", section)
        if magic != 0xeb9f:
            raise ValueError("bad BTF magic")
        body, end = section[header:], at + types_len
        self._strings += body[strings:strings + strings_len]
        while at < end:
            label, info, size_or_type = struct.unpack_from("<III", body, at)
            kind, items = info >> 24 & 0x1f, info & 0xffff
            if kind > LAST_KIND:
                raise ValueError(f"unknown BTF kind {kind}")
            start = at + 12
            at = start + TAIL.get(kind, 0) + ITEM.get(kind, 0) * items
            self._types.append(Type(label, kind, size_or_type, body[start:at]))

    def _name(self, label: int) -> str:
        return string_at(self._strings, label)

    def describe(self, number: int) -> str:
        """As in C, but only what a caller depends on: without qualifiers or
        typedefs, and with every integer or enum as u8, u16, u32 or u64."""
        label, kind, size_or_type, _ = self._types[number]
        if kind in ALIASES:
            return self.describe(size_or_type)
        if kind == POINTER:
            return self.describe(size_or_type) + " *"
        if kind in (INT, ENUM):
            return f"u{size_or_type * 8}"
        if kind in (STRUCT, FORWARD):
            return f"struct {self._name(label)}"
        return "another type" if kind else "void"

    def members(self, name: str) -> dict[str, tuple[str, int]]:
        """The type and offset of each, or nothing if there is no such struct.
        The top byte of a position is a bit field's width."""
        entry = self._own.get((STRUCT, name))
        return {self._name(label): ("bit field" if position >> 24 else
                                    self.describe(number), position // 8)
                for label, number, position
                in struct.iter_unpack("<III", entry.items if entry else b"")}

    def prototype(self, name: str) -> tuple[str, list[str]] | None:
        """The types of a function's result and of its parameters."""
        if (FUNCTION, name) not in self._own:
            return None
        entry = self._types[self._own[FUNCTION, name].size_or_type]
        return self.describe(entry.size_or_type), [
            self.describe(number)
            for _, number in struct.iter_unpack("<II", entry.items)]
