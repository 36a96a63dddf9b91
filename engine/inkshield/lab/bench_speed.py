"""Time and memory through the command and the API. Run it on a quiet machine."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inkshield.lab.tables import Bench, markdown
from inkshield.protection.pipeline import protect_file

PAGES = ("photo_whiteboard.jpg", "csafe_0122.png", "csafe_0451.png", "photo_dense_shadow.jpg")


def measure(*arguments: str) -> tuple[float, float]:
    """Seconds and peak gigabytes of a fresh Python process. Needs Linux or macOS."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def bench_speed(setup: Bench) -> str:
    cases = [(strength, setup.data / "pages" / name) for strength in setup.strengths for name in PAGES]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        # The commands go first: a child's peak memory starts from its parent's.
        options = ["-o", folder, "--device", setup.device.type, "--strength"]
        commands = [
            measure("-m", "inkshield", "protect", str(page), *options, strength) for strength, page in cases
        ]
        protect_file(cases[0][1], Path(folder) / "warm-up.png", "light", device=setup.device.type)
        for (strength, page), (seconds, memory) in zip(cases, commands, strict=True):
            report = protect_file(page, Path(folder) / "api.png", strength, device=setup.device.type)
            rows.append(
                {
                    "page": page.name,
                    "strength": strength,
                    "regions": str(report.words),
                    "command, s": f"{seconds:.1f}",
                    "peak GB": f"{memory:.2f}",
                    "API with models loaded, s": f"{report.seconds:.1f}",
                }
            )
    return markdown(f"`inkshield --help` takes {measure('-m', 'inkshield', '--help')[0]:.2f} s", rows)
