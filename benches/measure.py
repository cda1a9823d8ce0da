"""Times a whole process, launch included."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

GRADUS = Path(__file__).resolve().parent.parent / "target" / "release" / "gradus"


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    output: str

    def last(self) -> dict:
        return json.loads(self.output.splitlines()[-1])


def once(command: list[str], folder: Path, read: bool = True) -> Measurement:
    """The peak memory is never below this interpreter's own, which the child inherits for a moment."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        return Measurement(seconds, usage.ru_maxrss / 1024, child.returncode, output.read() if read else "")


def script(
    gradus: Path, text: str, folder: Path, options: tuple[str, ...] = ("--json",), read: bool = True
) -> Measurement:
    """The fastest of up to ten runs of a script, fewer if they take over a second together."""
    (folder / "job.grad").write_text(text + "\n")
    runs: list[Measurement] = []
    while len(runs) < 10 and sum(run.seconds for run in runs) < 1:
        runs.append(once([str(gradus), *options, "job.grad"], folder, read))
    return min(runs)
