# SPDX-License-Identifier: GPL-2.0
"""One QEMU process."""

import contextlib
import re
import shlex
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import initramfs
from arch import HOST_LIBRARIES, X86_64
from build import Build
from judges import GUEST_FOLDER

FAKETIME = Path("/", HOST_LIBRARIES, "faketime/libfaketimeMT.so.1")

KERNEL_ARGS = " ".join([
    "loglevel=4 log_buf_len=4M sysrq_always_enabled",
    # A crash ends QEMU at once.
    "oops=panic panic=-1",
    # Each of these saves time under emulation.
    "mitigations=off cryptomgr.notests",
    "initcall_blacklist=jent_mod_init",
    # QEMU translates a program's code again for each address that it gets.
    "norandmaps",
])
SLAB_DEBUG_ARGS = ("slab_nomerge slub_debug=FZP,kmalloc-*,ib_cm_*,iw_cm_*,"
                   "rdma_cm_*,rdma_ucm_*,SDP*")

# The emulator lets one thread run code that another is patching.
INT3_CRASH = re.compile(r"\bint3: 0000 \[#1\]")
# The upper half of EFLAGS has bits that no 64-bit kernel can set.
FLAGS_CRASH = re.compile(r"double fault: 0000 \[#1\](?:.*\n){1,8}?"
                         r".*EFLAGS: (?!00[0-3])[0-9a-f]{8}")


@dataclass(frozen=True)
class Job:
    """What one guest runs."""
    command: str
    stack: str
    build: Build


@dataclass(frozen=True)
class Setup:
    """What the guests of a run have in common."""
    results: Path
    env: dict[str, str]
    accel: str
    cpus: int
    memory: int
    slab_debug: bool
    interactive: bool
    count_instructions: bool
    instruction_ns: int
    skip_idle: bool
    slowdown: int


def _escape(path: Path) -> str:
    return str(path).replace(",", ",,")


def _share(tag: str, path: Path, options: str = "") -> list[str]:
    return ["-virtfs", f"local,mount_tag={tag},path={_escape(path)},"
            f"security_model=none,multidevs=remap{options}"]


def _host_tsc_khz() -> int | None:
    """On x86, Linux derives BogoMIPS from the TSC: it is twice the MHz."""
    found = re.search(r"^bogomips\s*: ([\d.]+)$",
                      Path("/proc/cpuinfo").read_text(), re.M)
    return round(float(found[1]) * 500) if found else None


class Guest:
    def __init__(self, setup: Setup, job: Job, index: int, scratch: Path,
                 cables: list[socket.socket], guests: int) -> None:
        self.setup = setup
        self.build = job.build
        self.index = index
        self.name = f"guest{index}"
        self.output = setup.results / f"{self.name}.out"
        self.console = setup.results / f"{self.name}.console"
        self._status = scratch / f"status.{index}"
        self.scratch = scratch
        self._cables = cables
        self._guests = guests
        self._monitor, monitor = socket.socketpair()

        self.output.write_bytes(b"")
        self.console.write_bytes(b"")
        with monitor:
            # QEMU must not outlive a runner that is killed.
            self._qemu = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *self._clock_args(),
                 self.build.arch.qemu,
                 *self._machine_args(self._write_initramfs(job)),
                 *self._device_args(monitor)],
                stdin=None if setup.interactive else subprocess.DEVNULL,
                pass_fds=[s.fileno() for s in (monitor, *cables)])

    def _clock_args(self) -> list[str]:
        """Slow QEMU's clock, which drives the guest's timers."""
        if self.setup.slowdown == 1:
            return []
        return ["env", f"LD_PRELOAD={FAKETIME}",
                f"FAKETIME=+0 x{1 / self.setup.slowdown}"]

    def _tsc_args(self) -> str:
        """An emulated CPU reads the host's TSC. A guest that is descheduled
        while it calibrates that gets a clock that runs at the wrong speed, so
        it is told the frequency."""
        setup = self.setup
        khz = self.build.arch is X86_64 and _host_tsc_khz()
        if setup.accel == "kvm" or setup.count_instructions or not khz:
            return ""
        return f" tsc_early_khz={khz * setup.slowdown}"

    def _job_script(self, job: Job) -> str:
        build = self.build
        env = {
            "PATH": f"{build.out}/selftests:/usr/sbin:/usr/bin",
            "HOME": "/run/home",
            "TERM": "dumb",
            "MODULES": job.stack,
            "MODULE_DIR": str(build.dir / "modules"),
            "RDMA_CM_BUILD": str(build.out),
            "RESULTS": str(self.setup.results),
            "GUEST": str(self.index),
            "JUDGE_DIR": GUEST_FOLDER,
            "SLOWDOWN": str(self.setup.slowdown),
            **({"CABLE": "eth0", "SYNC_DIR": GUEST_FOLDER,
                "GUESTS": str(self._guests)} if self._cables else {}),
            **self.setup.env,
        }
        command = shlex.join([
            "/usr/bin/env", "-i", "-C", str(Path.cwd()),
            *(f"{name}={value}" for name, value in env.items()),
            "/bin/bash", "-c", job.command])
        if self.setup.interactive:
            run = f"/usr/bin/setsid -cw {command} <>/dev/hvc0 >&0 2>&0"
        else:
            run = ("exec 3<>/dev/hvc0; stty -opost <&3\n"
                   f"{command} </dev/null >&3 2>&3 3>&-")
        # Stay up afterwards: the other guest may still need this kernel.
        return (f"{run}\necho $? >{GUEST_FOLDER}/{self._status.name}\n"
                "while :; do sleep 1000; done\n")

    def _write_initramfs(self, job: Job) -> Path:
        build = self.build
        tree = build.module_tree(job.stack)
        settings = {"MODULE_TREE": tree, "RESULTS": self.setup.results,
                    "NAME": self.name}
        path = self.scratch / f"initramfs.{self.index}"
        path.write_bytes(initramfs.build(
            build.tools / "usr/bin/busybox",
            tree / "lib/modules" / build.release,
            build.arch.boot_modules + (["virtio_net"] if self._cables else []),
            {"job": self._job_script(job),
             "settings": "".join(f"{name}={shlex.quote(str(value))}\n"
                                 for name, value in settings.items())}))
        return path

    def _machine_args(self, initrd: Path) -> list[str]:
        setup, arch = self.setup, self.build.arch
        cpu = arch.kvm_cpu if setup.accel == "kvm" else arch.emulated_cpu
        append = f"{arch.kernel_args} {KERNEL_ARGS}{self._tsc_args()}"
        if setup.slab_debug:
            append += " " + SLAB_DEBUG_ARGS
        return ["-nodefaults", "-no-user-config", "-display", "none",
                *arch.qemu_args,
                "-no-reboot", "-accel", setup.accel, "-cpu", cpu,
                "-smp", str(setup.cpus), "-m", str(setup.memory),
                "-kernel", str(self.build.vmlinux), "-initrd", str(initrd),
                "-append", append,
                *(["-icount", f"shift={setup.instruction_ns.bit_length() - 1}"
                   + (",sleep=off" if setup.skip_idle else "")]
                  if setup.count_instructions else [])]

    def _device_args(self, monitor: socket.socket) -> list[str]:
        terminal = ("stdio,signal=off" if self.setup.interactive
                    else f"file,path={_escape(self.output)}")
        args = [
            "-chardev", f"socket,id=monitor,fd={monitor.fileno()}",
            "-mon", "monitor",
            "-chardev", f"file,id=serial,path={_escape(self.console)}",
            "-serial", "chardev:serial",
            "-chardev", f"{terminal},id=terminal",
            "-device", "virtio-serial-pci,max_ports=1",
            "-device", "virtconsole,chardev=terminal",
            *_share("host", Path("/"), ",readonly=on"),
            *_share("tools", self.build.tools, ",readonly=on"),
            *_share("sync", self.scratch),
            *_share("results", self.setup.results),
        ]
        if self._cables:
            args += [*self._cable_args(),
                     "-device", "virtio-net-pci,netdev=cable,romfile=,"
                     f"mac=52:54:00:00:00:{self.index + 1:02x}"]
        return args

    def _cable_args(self) -> list[str]:
        """The QEMU that has several cables joins them in a hub."""
        fds = [cable.fileno() for cable in self._cables]
        if len(fds) == 1:
            return ["-netdev", f"socket,id=cable,fd={fds[0]}"]
        args = ["-netdev", "hubport,id=cable,hubid=0"]
        for fd in fds:
            args += ["-netdev", f"socket,id=to{fd},fd={fd}",
                     "-netdev", f"hubport,id=hub{fd},hubid=0,netdev=to{fd}"]
        return args

    def _tell_qemu(self, command: str) -> None:
        with contextlib.suppress(ConnectionError):
            self._monitor.sendall(f"{command}\n".encode())

    def status(self) -> int | None:
        """The command's exit status, once it has one."""
        text = self._status.read_text() if self._status.exists() else ""
        return int(text) if text.endswith("\n") else None

    def alive(self) -> bool:
        return self._qemu.poll() is None

    def kernel_log(self) -> str:
        return self.console.read_text(errors="replace")

    def hit_emulator_bug(self) -> bool:
        log = self.kernel_log()
        patched_in_parallel = self.setup.accel == "tcg,thread=multi"
        return bool(FLAGS_CRASH.search(log) or
                    (patched_in_parallel and INT3_CRASH.search(log)))

    def dump_tasks(self) -> None:
        """Have the kernel log its busy CPUs and blocked tasks, by SysRq."""
        for key in "lw":
            self._tell_qemu(f"sendkey alt-sysrq-{key}")
            time.sleep(2)

    def stop(self) -> None:
        # Asked politely, QEMU gives the terminal back as it found it.
        self._tell_qemu("quit")
        try:
            self._qemu.wait(2)
        except subprocess.TimeoutExpired:
            self._qemu.kill()
            self._qemu.wait()
        self._monitor.close()
