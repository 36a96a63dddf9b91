"""One way to time each of the three interfaces."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from timeit import timeit

from PySide6.QtCore import QEventLoop, QTimer

# A child's peak memory starts from its parent's, so a small process stands between.
_WATCHER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def _seconds(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def in_window(start: Callable[[], object], finished: Callable[[], object]) -> str:
    """The seconds until `finished`, and the longest that the window went without answering."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=5), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if finished():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    start()
    loop.exec()
    timer.stop()
    return f"{_seconds(ticks[-1] - ticks[0])} ({1000 * max(b - a for a, b in pairwise(ticks)):.0f})"


def in_process(module: str, *arguments: str | os.PathLike[str]) -> str:
    """The seconds and peak gigabytes of a fresh Python. Needs Linux or macOS."""
    started = time.perf_counter()
    command = [sys.executable, "-c", _WATCHER, sys.executable, "-m", module, *arguments]
    peak = int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return f"{_seconds(time.perf_counter() - started)} ({peak / 1e9:.1f})"


def in_api(call: Callable[[], object]) -> str:
    return _seconds(timeit(call, number=1))


def print_row(feature: str, subject: str, window: str = "", command: str = "", api: str = "") -> None:
    print(f"| {feature} | {subject} | {window} | {command} | {api} |", flush=True)
