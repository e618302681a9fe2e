# SPDX-License-Identifier: GPL-2.0
"""Reading a kernel's installed modules. A bad file raises one of ERRORS."""

import struct
from pathlib import Path

import vmlinux

ERRORS = (OSError, ValueError, IndexError, struct.error)


def string_at(table: bytes, offset: int) -> str:
    return table[offset:table.index(0, offset)].decode("latin-1")


def module_tree(kroot: Path, release: str) -> Path:
    merged = kroot / "usr/lib/modules" / release
    return merged if merged.exists() else kroot / "lib/modules" / release


class Elf:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"\x7fELF\x02\x01"):
            raise ValueError("not a 64-bit little-endian ELF file")
        table, size, count, names = struct.unpack_from("<Q10xHHH", data, 0x28)
        headers = [struct.unpack_from("<I20xQQ", data, table + i * size)
                   for i in range(count)]
        self._data = data
        self._sections = {string_at(data, headers[names][1] + label):
                          slice(start, start + length)
                          for label, start, length in headers}

    @classmethod
    def read(cls, path: Path) -> "Elf":
        return cls(vmlinux.decompress(path.read_bytes()))

    def has(self, name: str) -> bool:
        return name in self._sections

    def section(self, name: str) -> bytes:
        if not self.has(name):
            raise ValueError(f"no {name} section")
        return self._data[self._sections[name]]

    def _symbols(self, defined: bool) -> set[str]:
        strings = self.section(".strtab")
        return {string_at(strings, label) for label, section
                in struct.iter_unpack("<I2xH16x", self.section(".symtab"))
                if bool(section) == defined}

    def imports(self) -> set[str]:
        return self._symbols(defined=False)

    def exports(self) -> set[str]:
        prefix = "__ksymtab_"
        return {name[len(prefix):] for name in self._symbols(defined=True)
                if name.startswith(prefix)}
