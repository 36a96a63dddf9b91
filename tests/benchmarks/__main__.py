"""`python -m tests.benchmarks [--large] [FILE...]`. Run it on a quiet machine."""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from inkshield_desktop.window import MainWindow
from tests.benchmarks.clocks import in_process, in_window, print_row


def time_everything(window: MainWindow, pages: list[Path], large: bool, folder: Path) -> None:
    from inkshield.devices import pick_device
    from tests.benchmarks import inputs  # not for --appear, whose time is that of its imports
    from tests.benchmarks.one_dm import time_one_dm
    from tests.benchmarks.pages import time_pages
    from tests.benchmarks.writers import time_case, time_writers

    print_row("feature", "input", "window, s (stall, ms)", "command, s (GB)", "API, s")
    print_row(*["---"] * 5)
    appearing = in_process("tests.benchmarks", "--appear").split()[0]
    print_row("start, `--help`", "", appearing, in_process("inkshield", "--help"))
    session = window.protect.session
    print_row(
        "load the engine",
        "",
        in_window(lambda: session.load_engine("auto", lambda _: None), lambda: session.idle),
    )

    cases = {page.name: [page] for page in pages or [inputs.LETTER]}
    if large:
        cases["A3 at 600 dpi"] = inputs.a3_scan(folder)
        cases |= {f"PDF of {n} one-line pages": inputs.pdf(folder, n) for n in (10, 100)}
        cases["200 one-line files"] = inputs.files(folder, 200)
    for subject, paths in cases.items():
        time_pages(window.protect, subject, paths, folder)

    session = window.examine.session
    in_window(window.workspaces[1].trigger, lambda: session.idle)
    time_writers(window.examine, 10, {"a line": inputs.ink(folder / "line.inkml")}, folder)
    time_case(window.examine, 200 if large else 20, folder)
    if large:
        time_writers(window.examine, 1_000, {"a line": folder / "line.inkml"}, folder)
        time_one_dm(pick_device())
        hour = inputs.ink(folder / "hour.inkml", inputs.POINTS_AN_HOUR)
        time_writers(
            window.examine, 10_000, {"a line": folder / "line.inkml", "an hour of ink": hour}, folder
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="pages in place of the sample")
    parser.add_argument("--large", action="store_true", help="also ten times the usual sizes")
    parser.add_argument("--appear", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["INKSHIELD_HOME"] = home  # the defaults, and not the user's settings
        _app, window = QApplication([]), MainWindow()
        window.show()
        in_window(lambda: None, window.windowHandle().isExposed)
        if not arguments.appear:
            time_everything(window, arguments.files, arguments.large, Path(home))
        window.close()


if __name__ == "__main__":
    main()
