# SPDX-License-Identifier: GPL-2.0
"""Run the tests' Python programs that only read files, for a guest.

tshark takes twenty times as long in an emulator. The guest's side of this is
judge() in the selftests' lib/sh/wire.sh.
"""

import os
import subprocess
from pathlib import Path

SELFTESTS = Path(__file__).resolve().parents[1] / "testing/selftests/rdma_cm"
# Where a guest sees the folder that it shares with the host.
GUEST_FOLDER = "/run/guest"
TIMEOUT = "90s"


def _judges() -> dict[str, Path]:
    return {str(path.relative_to(SELFTESTS)): path
            for pattern in ("*/check_*.py", "*/compare_*.py")
            for path in SELFTESTS.glob(pattern)}


def _run(stack: str, words: list[str], folder: Path) -> tuple[int, bytes]:
    program = _judges().get(words[0])
    if not program:
        return 127, f"{words[0]} is not one of the tests' judges\n".encode()
    done = subprocess.run(
        ["timeout", TIMEOUT, program,
         *(word.replace(GUEST_FOLDER, str(folder)) for word in words[1:])],
        env={**os.environ, "PYTHONPATH": str(SELFTESTS / "lib/py"),
             "PYTHONDONTWRITEBYTECODE": "1", "LC_ALL": "C", "MODULES": stack},
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, check=False)
    return done.returncode, done.stdout


def serve(folder: Path) -> None:
    """Answer each NAME.request with NAME.output and then NAME.status. Its
    lines are the guest's MODULES and the words of the command."""
    for request in folder.glob("*.request"):
        stack, *words = request.read_text().splitlines()
        status, output = _run(stack, words, folder)
        request.unlink()
        request.with_suffix(".output").write_bytes(output)
        request.with_suffix(".status").write_text(f"{status}\n")
