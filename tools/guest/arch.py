# SPDX-License-Identifier: GPL-2.0
"""What differs between the guests' architectures."""

import os
from dataclasses import dataclass
from pathlib import Path

HOST = os.uname().machine
HOST_LIBRARIES = f"usr/lib/{HOST}-linux-gnu"


@dataclass(frozen=True)
class Arch:
    name: str
    emulated_cpu: str
    kvm_cpu: str
    qemu_args: list[str]
    kernel_args: str
    boot_modules: list[str]

    @property
    def qemu(self) -> str:
        return f"qemu-system-{self.name}"


# With erms or fsrm, memory is copied by instructions that are slow to emulate.
X86_CPU = "max,la57=off,erms=off,fsrm=off"
X86_64 = Arch(
    name="x86_64", emulated_cpu=X86_CPU, kvm_cpu=X86_CPU, qemu_args=[],
    # An emulated CPU on a busy host fails the checks of its timers.
    kernel_args="console=ttyS0 no_timer_check tsc=reliable acpi=noirq",
    boot_modules=[])

ARM64 = Arch(
    # "max" has pointer authentication and SVE, which are slow to emulate.
    name="aarch64", emulated_cpu="neoverse-n1", kvm_cpu="host",
    # The board has no keyboard of its own, and SysRq needs one.
    qemu_args=["-machine", "virt,gic-version=max",
               "-device", "virtio-keyboard-pci"],
    kernel_args="console=ttyAMA0", boot_modules=["virtio_input"])


def of_kernel(image: Path) -> Arch:
    """The magic number is that of Documentation/arch/arm64/booting.rst."""
    with image.open("rb") as file:
        return ARM64 if file.read(0x3c).endswith(b"ARM\x64") else X86_64
