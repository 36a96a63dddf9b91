"""`inkshield-desktop [FILE...]`."""

from __future__ import annotations

import argparse
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from inkshield.files import resource
from inkshield_desktop.jobs import explain
from inkshield_desktop.window import MainWindow


def main() -> None:
    parser = argparse.ArgumentParser(prog="inkshield-desktop", description="Open the InkShield window.")
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="images, PDFs or folders to open")
    files = parser.parse_args().files
    # Qt would otherwise merge pen movements that arrive while the window is busy.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_CompressHighFrequencyEvents, False)
    app = QApplication(sys.argv[:1])
    app.setApplicationName("InkShield")
    app.setWindowIcon(QIcon(str(resource("icons/inkshield.svg"))))
    window = MainWindow()

    def show_error(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(kind, error, trace)
        window.banner.show_error(explain(error))  # a desktop app has no terminal to print to

    sys.excepthook = show_error
    window.show()
    window.protect.session.add(files)
    raise SystemExit(app.exec())
