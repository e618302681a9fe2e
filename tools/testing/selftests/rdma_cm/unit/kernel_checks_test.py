#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The build's checks of a kernel, on altered copies of Debian's 6.12 headers
and on small modules that are made here."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SELFTESTS = Path(__file__).resolve().parents[1]
TOP = SELFTESTS.parents[3]
TOOLS = TOP / "tools/build"
sys.dont_write_bytecode = True
sys.path.append(str(SELFTESTS / "lib/py"))
from tap import Tap  # noqa: E402

CONFIG = "include/config/auto.conf"
VERSION = "include/generated/utsrelease.h"
UCMA = "include/uapi/rdma/rdma_user_cm.h"
RDMA_CM = "include/rdma/rdma_cm.h"
IW_CM = "include/rdma/iw_cm.h"
SYMVERS = "Module.symvers"
CORE = "kernel/drivers/infiniband/core"

# The case, a file, a pattern there and its replacement, and what is said.
ACCEPTED_HEADERS = [
    ("a tested series", VERSION, '".*"', '"6.12.1"', "been tested on 6.12."),
    ("another series", VERSION, '".*"', '"6.8.0-31-generic"',
     "has not been tested on 6.8,"),
    ("a series that begins like a tested one", VERSION, '".*"', '"6.18.2"',
     "has not been tested on 6.18,"),
    ("PREEMPT_RT", CONFIG, "^", "CONFIG_PREEMPT_RT=y\n",
     "tested on 6.12-rt"),
    ("a name in a comment", UCMA, "RDMA_USER_CM_CMD_BIND,",
     r"\g<0> /* a, RDMA_USER_CM_CMD_NEW,\n * } */", "passes"),
    ("a new export of ib_core", SYMVERS, "^", "0x1\tib_new\t"
     "drivers/infiniband/core/ib_core\tEXPORT_SYMBOL\t\n", "passes"),
]
REFUSED_HEADERS = [
    *((f"a new {what}", file, rf"\b{last}\b", rf"{new} = 99, \g<0>",
       f"we do not implement {new}.")
      for what, file, last, new in [
          ("command", UCMA, "RDMA_USER_CM_CMD_BIND", "RDMA_USER_CM_CMD_NEW"),
          ("query", UCMA, "RDMA_USER_CM_QUERY_GID", "RDMA_USER_CM_QUERY_NEW"),
          ("option", UCMA, "RDMA_OPTION_ID_AFONLY", "RDMA_OPTION_ID_NEW"),
          ("level", UCMA, "RDMA_OPTION_IB", "RDMA_OPTION_NEW"),
          ("port space", UCMA, "RDMA_PS_UDP", "RDMA_PS_NEW"),
          ("event", RDMA_CM, "RDMA_CM_EVENT_ADDR_CHANGE", "RDMA_CM_EVENT_NEW"),
          ("iWARP event", IW_CM, "IW_CM_EVENT_CLOSE", "IW_CM_EVENT_NEW")]),
    ("a new export", SYMVERS, "^", "0x1\trdma_new\t"
     "drivers/infiniband/core/rdma_cm\tEXPORT_SYMBOL\t\n",
     "we do not export rdma_new."),
    ("a new ABI", UCMA, r"(ABI_VERSION\s+)4", r"\g<1>5", "is not 4"),
    ("Linux 6.0", RDMA_CM, r"\*path_rec_inbound(?s:.*)", "", "Linux 6.1"),
    ("RDMA built in", CONFIG, "INFINIBAND=m", "INFINIBAND=y", "built in"),
    ("no RDMA", CONFIG, "CONFIG_INFINIBAND_ADDR_TRANS=y", "", "has no RDMA"),
    ("another architecture", CONFIG, "CONFIG_X86_64=y", "", "neither x86-64"),
]

IB_CORE = """
typedef unsigned int u32;
struct rdma_cm_id { long fields[4]; };
struct rdma_restrack_entry { long fields[2]; };
struct rdma_id_private {
    struct rdma_cm_id id; int state; u32 qp_num;
    struct rdma_restrack_entry res;
} id;
struct ib_client_nl_info {
    struct sk_buff *nl_msg; struct device *cdev; u32 port; long long abi;
} info;
void rdma_restrack_set_name(struct rdma_restrack_entry *res, const char *c) {}
"""
# The case, a text in IB_CORE and its replacement, and what is said.
REFUSED_LAYOUTS = [
    ("a member is renamed", "qp_num", "qpn", "has no u32 qp_num"),
    ("a member has grown", "int state", "long state", "has no u32 state"),
    ("the id has moved", "struct rdma_cm_id id;",
     "int first; struct rdma_cm_id id;", "does not begin with its id"),
    ("a member is inserted", "u32 port;", "void *new; u32 port;",
     "struct ib_client_nl_info does not begin with"),
    ("a parameter is added", "char *c", "char *c, int flags",
     "void rdma_restrack_set_name(struct rdma_restrack_entry *, u8 *, u32)"),
]


def expect(name: str, command: list[str | Path], passes: bool,
           text: str) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True)
    right = (result.returncode == 0) == passes and (
        text in result.stdout if text else not result.stdout)
    tap.result(f"{name}: {'accepted' if passes else 'refused'}", [] if right
               else [f"status {result.returncode}, and no {text!r} in:",
                     *result.stdout.splitlines()])


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_headers(kdir: Path) -> None:
    kernel = Path(subprocess.check_output([TOOLS / "fetch-kernel", "6.12"],
                                          text=True).strip())
    (common,) = kernel.glob("root/usr/src/*-common")
    files = {name: (folder / name).read_text() for folder, names in
             [(kernel / "headers", [CONFIG, VERSION, SYMVERS]),
              (common, [UCMA, RDMA_CM, IW_CM])] for name in names}
    files |= {"Makefile": "", "scripts/Makefile.build": ""}
    for name, text in files.items():
        write(kdir / name, text)
    for passes, cases in (True, ACCEPTED_HEADERS), (False, REFUSED_HEADERS):
        for case, name, old, new, said in cases:
            text, changes = re.subn(old, new, files[name], count=1)
            assert changes, case
            write(kdir / name, text)
            expect(case, [TOOLS / "check-kernel", "--verbose", kdir], passes,
                   said)
            write(kdir / name, files[name])


def make_module(path: Path, source: str, *options: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["gcc", "-xc", "-", "-r", "-nostdlib", "-Wl,--build-id",
                    *options, "-o", path], input=source, text=True, check=True)


def in_section(name: str, kind: str, value: str) -> str:
    return f'__attribute__((section("{name}"), used)) static {kind} = {value};'


def provider(*exports: str) -> str:
    return "".join(f"int __ksymtab_{name} = 1;" for name in exports)


def consumer(name: str, crc: int) -> str:
    return (f"extern int {name}; int *use = &{name};"
            + in_section(".modinfo", "char i[]", '"depends=ib_core,rdma_cm"')
            + in_section("__versions", "long crc", str(crc)))


def test_exports(root: Path) -> None:
    tree, ours = root / "lib/modules/1.0", root / "ours" / SYMVERS
    line = "0x11\trdma_connect\tcore/rdma_cm\tEXPORT_SYMBOL\t\n"
    write(ours, line)
    write(ours.with_name("modules.order"), "core/rdma_cm.o\nnet/sdp.o\n")

    def check(case: str, said: str = "", symvers: str = line,
              modules: dict[str, str] = {}, index: str = "") -> None:
        shutil.rmtree(tree, ignore_errors=True)
        write(root / SYMVERS, symvers)
        for name, source in {f"{CORE}/rdma_cm.ko": provider("rdma_connect"),
                             **modules}.items():
            make_module(tree / name.removesuffix(".xz"), source)
            if name.endswith(".xz"):
                subprocess.run(["xz", "-0", (tree / name).with_suffix("")],
                               check=True)
        if index:
            write(tree / "modules.dep", index)
        expect(case, [TOOLS / "check-exports", root, root, "1.0", ours],
               not said, said)

    check("the same exports",
          modules={"kernel/nfs.ko": consumer("rdma_connect", 0x11)})
    check("an export that was not built", "does not export rdma_new",
          line + line.replace("connect", "new"))
    for what, old, new in [("CRC", "0x11", "0x12"),
                           ("kind", "SYMBOL", "SYMBOL_GPL"),
                           ("module", "rdma_cm", "ib_cm")]:
        check(f"an export of another {what}", "our rdma_connect is 0x00000011",
              line.replace(old, new))
    check("an export that the headers do not list", "does not export rdma_new",
          modules={f"{CORE}/rdma_cm.ko": provider("rdma_connect", "rdma_new")})
    check("a consumer that was built with other headers",
          "nfs.ko needs another version of rdma_connect",
          modules={"kernel/nfs.ko": consumer("rdma_connect", 0x12)})

    vendor = {"updates/rdma_cm.ko": provider("rdma_vendor"),
              "extra/lnet.ko.xz": consumer("rdma_vendor", 1)}
    said = "lnet.ko.xz needs rdma_vendor, which we do not export"
    check("a consumer of a vendor's export", said, modules=vendor)
    check("the same, with modules.dep", said, modules=vendor,
          index="extra/lnet.ko.xz: updates/rdma_cm.ko\nupdates/rdma_cm.ko:\n")
    check("an earlier build of ours",
          modules={"updates/rdma_cm.ko": provider("rdma_old"),
                   "updates/sdp.ko": consumer("rdma_old", 1)})


def test_layouts(root: Path) -> None:
    module = root / "lib/modules/1.0" / CORE / "ib_core.ko"
    header = root / "layout.h"
    command: list[str | Path] = [TOOLS / "ib_core_layout.py", root, root,
                                 "1.0", header]
    # With no types in the kernel's own BTF, the module's can be complete.
    make_module(root / "vmlinux",
                in_section(".BTF", "int btf[6]", "{ 0x1eb9f, 24 }"))

    def offsets() -> list[str]:
        return re.findall(r"_OFFSET (\d+)", header.read_text())

    make_module(module, IB_CORE.replace("abi;", "abi, later;"), "-gbtf")
    expect("ib_core as we declare it", command, True, "")
    tap.result("its offsets are found",
               [] if offsets() == ["32", "36", "40"] else offsets())
    for case, old, new, said in REFUSED_LAYOUTS:
        make_module(module, IB_CORE.replace(old, new), "-gbtf")
        expect(f"in ib_core, {case}", command, False, said)
    make_module(module, IB_CORE)
    expect("ib_core without BTF", command, True, "it is not checked")
    tap.result("its offsets are then 0",
               [] if offsets() == ["0"] * 3 else offsets())


tap = Tap()
for test in test_headers, test_exports, test_layouts:
    with tempfile.TemporaryDirectory() as folder:
        test(Path(folder))
sys.exit(tap.end())
