#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: vmlinux.py IMAGE OUTPUT

Take the kernel out of a boot image: an ELF file on x86, a flat Image on arm64.
"""

import lzma
import struct
import subprocess
import sys
import zlib
from pathlib import Path


def decompress(data: bytes) -> bytes:
    """Undo any compression that Debian uses for kernels and modules."""
    try:
        if data.startswith(b"\xfd7zXZ"):
            return lzma.LZMADecompressor().decompress(data)
        if data.startswith(b"\x1f\x8b"):
            return zlib.decompressobj(wbits=31).decompress(data)
        if data.startswith(b"\x28\xb5\x2f\xfd"):
            return subprocess.run(["zstd", "-dc"], input=data, check=True,
                                  capture_output=True).stdout
    except (lzma.LZMAError, zlib.error, subprocess.SubprocessError) as error:
        raise ValueError(f"cannot decompress: {error}") from error
    return data


def extract(image: Path) -> bytes:
    """The fields are those of Documentation/arch/x86/boot.rst, and of EFI's
    drivers/firmware/efi/libstub/zboot-header.S."""
    data = image.read_bytes()
    if data[:2] == b"MZ" and data[4:8] == b"zimg":
        offset, length = struct.unpack_from("<II", data, 8)
        return decompress(data[offset:offset + length])
    if data[0x202:0x206] != b"HdrS":
        return decompress(data)
    offset, length = struct.unpack_from("<II", data, 0x248)
    start = (data[0x1f1] + 1) * 512 + offset
    payload = data[start:start + length]
    # kbuild appends the size, which only gzip counts as part of its format.
    return decompress(payload if payload[:2] == b"\x1f\x8b" else payload[:-4])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Path(sys.argv[2]).write_bytes(extract(Path(sys.argv[1])))
