"""Time and memory through the command and the API. Run it on a quiet machine."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from timeit import repeat, timeit

import numpy as np

from inkshield.ink.files import write_ink
from inkshield.ink.sample import Sample
from inkshield.lab.pens import read_groups
from inkshield.lab.tables import Bench, markdown
from inkshield.protection.pipeline import protect_file
from inkshield.writers.library import WriterLibrary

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


def bench_check_speed(setup: Bench) -> str:
    """The library is filled with training writers' lines under made-up names: only its size matters."""
    lines = next(group for group in read_groups(setup.data, "train") if group.kind == "line")
    inks = [Sample.of(np.split(i.xy, i.lengths.cumsum()[:-1])) for own in lines.writers.values() for i in own]
    rows = []
    with tempfile.TemporaryDirectory() as folder, WriterLibrary(Path(folder) / "library") as library:
        write_ink(line := Path(folder) / "line.inkml", inks[-1:])
        enrolled = 0
        for size in (10, 1000):
            started = time.perf_counter()
            for n in range(enrolled, size):
                library.enrol(f"w{n}", inks[3 * n : 3 * n + 3])
            enrolling = time.perf_counter() - started
            checks = repeat(lambda: library.identify(inks[-1:]), number=1, repeat=21)
            command = measure(
                "-m", "inkshield", "writers", "identify", str(line), "--library", f"{folder}/library"
            )
            rows.append(
                {
                    "writers": f"{size:,}",
                    "enrol three lines, s": f"{enrolling / (size - enrolled):.3f}",
                    "check a line, s": f"{np.median(checks):.3f}",
                    "check 100 lines, s": f"{timeit(lambda: library.identify(inks[-100:]), number=1):.2f}",
                    "whole command, s": f"{command[0]:.1f}",
                }
            )
            enrolled = size
    return markdown("The writer check", rows)
