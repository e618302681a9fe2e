# SPDX-License-Identifier: GPL-2.0
"""What "make guest-modules" left for one kernel, and module trees from it."""

import os
import shutil
import subprocess
from pathlib import Path

import arch
from locks import locked

# Which of our modules each stack takes. Stock ones fill the rest.
STACKS: dict[str, list[str]] = {
    "ours": ["ib_cm", "iw_cm", "rdma_cm", "rdma_ucm"],
    "mixed": ["ib_cm", "iw_cm"],
    "stock": [],
}


class NotBuilt(Exception):
    pass


class Build:
    def __init__(self, out: Path, series: str) -> None:
        self.out = out
        self.series = series
        self.dir = out / f"guest-{series}"
        self.vmlinux = self._need(self.dir / "kernel/vmlinux")
        self.arch = arch.of_kernel(self.vmlinux)
        self.tools = self._need(self.dir / "tools").resolve()
        self.stock = next((self.dir / "kernel/root/lib/modules").iterdir())
        self.release = self.stock.name

    def _need(self, path: Path) -> Path:
        if not path.exists():
            raise NotBuilt(f"{path} is missing: run 'make guest-modules "
                           f"KERNEL={self.series} O={self.out}'")
        return path

    def _added_modules(self, stack: str) -> list[Path]:
        ours = self.dir / "modules"
        built_in = {Path(line).stem for line in
                    (self.stock / "modules.builtin").read_text().splitlines()}
        added = [self._need(ours / f"{name}.ko") for name in STACKS[stack]
                 if name not in built_in]
        if stack == "ours":
            added = sorted(ours.glob("*.ko"))
        names = {path.name for path in added}
        extra = sorted(self._need(self.dir / "extra").glob("*.ko"))
        return added + [path for path in extra if path.name not in names]

    def module_tree(self, stack: str) -> Path:
        """A root whose lib/modules makes modprobe pick this stack."""
        root = self.dir / f"tree-{stack}"
        added = self._added_modules(stack)
        stamp = root / "contents"
        contents = "".join(f"{path.resolve()} {path.stat().st_mtime_ns}\n"
                           for path in [self.stock, *added])
        with locked(self.dir / f"tree-{stack}.lock"):
            if not stamp.exists() or stamp.read_text() != contents:
                self._make_tree(root, added)
                stamp.write_text(contents)
        return root

    def _make_tree(self, root: Path, added: list[Path]) -> None:
        shutil.rmtree(root, ignore_errors=True)
        tree = root / "lib/modules" / self.release
        (tree / "updates").mkdir(parents=True)
        for path in [*self.stock.glob("kernel"),
                     *self.stock.glob("modules.*")]:
            (tree / path.name).symlink_to(path.resolve())
        for path in added:
            subprocess.run([f"{self.arch.name}-linux-gnu-objcopy",
                            "--strip-debug", path,
                            tree / "updates" / path.name], check=True)
        # The host need not have kmod.
        tools = self._need(self.dir / "host-tools")
        libraries = tools / arch.HOST_LIBRARIES
        subprocess.run(["depmod", "-C", os.devnull, "-b", root, self.release],
                       executable=tools / "usr/bin/kmod", check=True,
                       env={"LD_LIBRARY_PATH": str(libraries)})
