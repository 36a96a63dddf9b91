"""`inkshield-desktop [FILE...] [--library PATH]`."""

from __future__ import annotations

import argparse
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from inkshield.files import resource
from inkshield_desktop.about import pens
from inkshield_desktop.jobs import explain
from inkshield_desktop.window import MainWindow

APP_ID = "org.inkshield.InkShield"  # the name of the desktop entry in packaging/


def main() -> None:
    parser = argparse.ArgumentParser(prog="inkshield-desktop", description="Open the InkShield window.")
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="images, PDFs, folders or a case")
    parser.add_argument("--library", type=Path, metavar="PATH", help="a writer library other than your own")
    parser.add_argument("--pens", action="store_true", help="list the pens that Qt sees, and stop")
    arguments = parser.parse_args()
    app = QApplication(sys.argv[:1])
    if arguments.pens:
        print(*pens(), sep="\n")
        return
    app.setApplicationName("InkShield")
    app.setDesktopFileName(APP_ID)
    app.setWindowIcon(QIcon(str(resource("icons/inkshield.svg"))))
    window = MainWindow(arguments.library)

    def show_error(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(kind, error, trace)
        window.banner.show_error(explain(error))  # a desktop app has no terminal to print to

    sys.excepthook = show_error
    window.show()
    window.open_paths(arguments.files)
    raise SystemExit(app.exec())
