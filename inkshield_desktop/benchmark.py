"""Times the real window on some pages: `python -m inkshield_desktop.benchmark FILE...`.

It is here and not in the lab because the engine never imports Qt.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from timeit import timeit

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from inkshield_desktop.window import MainWindow


def timed(start: Callable[[], object], finished: Callable[[], object]) -> str:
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
    return f"{ticks[-1] - ticks[0]:.2f} s ({1000 * max(b - a for a, b in pairwise(ticks)):.0f} ms stall)"


def time_page(window: MainWindow, page: Path, folder: Path) -> None:
    session, commands = window.protect.session, window.protect.commands

    def idle() -> bool:
        return session.idle

    def shown() -> bool:
        return session.idle or bool(session.pictures and session.pictures.key.source == page.resolve())

    times = {"mask": timed(lambda: session.add([page]), shown), "engine": timed(lambda: None, idle)}
    timed(commands["protect"].trigger, lambda: session.idle or window.protect.panel.run_card.bar.value() > 30)
    times["cancel"] = timed(commands["cancel"].trigger, idle)
    times["protect"] = timed(commands["protect"].trigger, idle)
    times["save"] = timed(lambda: session.save(session.items[-1:], folder, is_folder=True), idle)
    print(
        page.name,
        session.items[-1].state.name,
        *(f"{name} {value}" for name, value in times.items()),
        sep="; ",
        flush=True,
    )


def appear() -> None:
    app, window = QApplication([]), MainWindow()
    window.show()
    timed(lambda: None, window.windowHandle().isExposed)
    app.processEvents()
    os._exit(0)  # shutting down is no part of appearing


def main(pages: list[Path], folder: Path) -> None:
    command = [sys.executable, "-m", "inkshield_desktop.benchmark", "--appear"]
    print(f"window appears {timeit(lambda: subprocess.run(command, check=True), number=1):.2f} s")
    _app, window = QApplication([]), MainWindow()
    window.show()
    for page in pages:
        time_page(window, page, folder)
    desk = window.examine.desk
    window.workspaces[1].trigger()
    print("demo library", timed(window.examine.demos[0].trigger, lambda: desk.idle))
    print("check", timed(lambda: desk.ask(list(desk.questioned)), lambda: desk.result))
    window.close()


if __name__ == "__main__":
    if sys.argv[1:] == ["--appear"]:
        appear()
    with tempfile.TemporaryDirectory() as home:
        os.environ["INKSHIELD_HOME"] = home  # the defaults, and not the user's settings
        main([Path(name) for name in sys.argv[1:]], Path(home))
