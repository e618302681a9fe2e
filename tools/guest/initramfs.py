# SPDX-License-Identifier: GPL-2.0
"""The archive that a guest boots from."""

import stat
from pathlib import Path

BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p",
                "overlay"]


def _entry(name: str, mode: int, data: bytes = b"", rdev: int = 0) -> bytes:
    """One member in cpio's "newc" format."""
    fields = [0, mode, 0, 0, 1, 0, len(data), 0, 0, rdev >> 8, rdev & 0xff,
              len(name) + 1, 0]
    head = ("070701" + "".join(f"{n:08x}" for n in fields) + name).encode()
    return b"".join(part + bytes(-len(part) % 4)
                    for part in (head + b"\0", data))


def _load_order(modules: Path, names: list[str]) -> list[Path]:
    """The named modules that are not built in, each after what it needs."""
    order: list[str] = []
    for line in (modules / "modules.dep").read_text().splitlines():
        path, _, needs = line.partition(":")
        if Path(path).stem in names:
            order += [*reversed(needs.split()), path]
    return [modules / path for path in dict.fromkeys(order)]


def build(busybox: Path, modules: Path, extra_modules: list[str],
          files: dict[str, str]) -> bytes:
    program, plain = stat.S_IFREG | 0o755, stat.S_IFREG | 0o644
    entries = [_entry(name, stat.S_IFDIR | 0o755)
               for name in ("bin", "dev", "modules")]
    entries += [
        _entry("dev/console", stat.S_IFCHR | 0o600, rdev=0x501),
        _entry("bin/busybox", program, busybox.read_bytes()),
        _entry("init", program, Path(__file__).with_name("init").read_bytes()),
    ]
    for i, path in enumerate(_load_order(modules,
                                         BOOT_MODULES + extra_modules)):
        entries.append(_entry(f"modules/{i:02}-{path.name}", plain,
                              path.read_bytes()))
    entries += [_entry(name, plain, text.encode())
                for name, text in files.items()]
    return b"".join(entries) + _entry("TRAILER!!!", 0)
