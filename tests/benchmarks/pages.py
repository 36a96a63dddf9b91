"""Times the first job."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF

import inkshield
from inkshield.analysis import analyse
from inkshield.documents import Page, open_document
from inkshield.documents.encoding import Output
from inkshield.documents.framing import find_sheet
from inkshield_desktop.protect.items import State
from inkshield_desktop.protect.workspace import ProtectWorkspace
from tests.benchmarks.clocks import in_api, in_process, in_window, print_row


def _in_api(call: Callable[[], object]) -> str:
    """On a thread that then ends, or torch's threads would stay and slow the window's next run."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(in_api, call).result()


def time_pages(workspace: ProtectWorkspace, subject: str, paths: list[Path], folder: Path) -> None:
    session = workspace.session
    _time_editing(workspace, subject, paths)
    _time_protecting(workspace, subject, paths, folder)
    _time_sending(workspace, subject, paths, folder)
    for item in reversed(session.state.items[:]):
        session.remove(item)
    in_window(lambda: None, lambda: session.idle)


def _time_editing(workspace: ProtectWorkspace, subject: str, paths: list[Path]) -> None:
    session, shown, tools = workspace.session, workspace.shown, workspace.viewer.tools

    def idle() -> bool:
        return session.idle and not workspace.sample_lines.isActive()

    def first_page() -> Page:
        with open_document(paths[0]) as document:
            return document.page_without_text(0)

    page = first_page()
    opening = in_window(lambda: session.add(paths), lambda: shown.picture or session.idle)
    print_row("open", subject, opening, api=_in_api(first_page))
    finding = in_window(lambda: None, lambda: shown.analysis or session.idle)
    print_row("find the words", subject, finding, api=_in_api(lambda: analyse(page)))
    print_row("three sample lines", subject, in_window(lambda: None, idle))
    word = QRectF(*shown.words[0].box).center() if shown.words else QPointF()
    print_row("click a word", subject, in_window(lambda: tools.click(word, 0), idle))
    tools.undo.trigger()
    print_row("rotate", subject, in_window(tools.framers["left"].trigger, lambda: shown.picture))
    in_window(tools.undo.trigger, idle)
    cropping = in_window(tools.framers["crop"].trigger, lambda: tools.crop_dialog)
    print_row("find the sheet", subject, cropping, api=_in_api(lambda: find_sheet(page)))
    if tools.crop_dialog:
        tools.crop_dialog.reject()


def _time_protecting(workspace: ProtectWorkspace, subject: str, paths: list[Path], folder: Path) -> None:
    session, commands, viewer = workspace.session, workspace.commands, workspace.viewer

    def idle() -> bool:
        return session.idle

    def zoom() -> None:
        for command in viewer.zooms:
            command.trigger()
            viewer.canvas.repaint()

    def protect() -> None:
        for path, suffix in zip(paths, suffixes, strict=True):
            inkshield.protect_file(path, folder / "api" / f"{path.stem}{suffix}")

    in_window(commands["protect"].trigger, lambda: session.state.items[0].activity is not State.WAITING)
    print_row("cancel", subject, in_window(commands["cancel"].trigger, idle))
    protecting = in_window(commands["protect_all"].trigger, lambda: not session.busy)
    in_window(lambda: None, idle)
    suffixes = [item.copy.report.target.suffix for item in session.state.items if item.copy]
    command = in_process("inkshield", "protect", *paths, "-o", folder / "command")
    print_row("protect", subject, protecting, command, _in_api(protect))
    print_row("zoom four times", subject, in_window(zoom, idle))
    print_row("Forger's view", subject, in_window(viewer.views["forger"].trigger, idle))
    viewer.views["side"].trigger()


def _time_sending(workspace: ProtectWorkspace, subject: str, paths: list[Path], folder: Path) -> None:
    session, outbox = workspace.session, workspace.outbox

    def timed(feature: str, start: Callable[[], object]) -> None:
        print_row(feature, subject, in_window(start, lambda: session.idle))

    half = max(item.copy.report.size for item in session.state.items if item.copy) // 2
    timed("copy to the clipboard", workspace.commands["copy_all"].trigger)
    timed("change the format", lambda: session.set_output(Output("jpeg", 80)))
    timed("fit in half the size", lambda: session.set_output(Output(max_bytes=half)))
    in_window(lambda: session.set_output(Output()), lambda: session.idle)
    timed("save", lambda: outbox.save_in(session.state.items, folder / "window"))
    if items := outbox.pictures_to_join():
        timed("join as one PDF", lambda: outbox.join(items, lambda _: None))
        command = in_process("inkshield", "protect", *paths, "-o", folder / "command", "--one-pdf", "all")
        api = _in_api(lambda: inkshield.protect_as_one_pdf(paths, folder / "api" / "all.pdf"))
        print_row("protect as one PDF", subject, "", command, api)
