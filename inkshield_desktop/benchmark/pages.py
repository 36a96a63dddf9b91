"""Times the first job."""

from __future__ import annotations

from pathlib import Path

import inkshield
from inkshield.analysis import analyse
from inkshield.documents import open_document
from inkshield_desktop.benchmark.clocks import in_api, in_process, in_window, print_row
from inkshield_desktop.protect.workspace import ProtectWorkspace


def time_pages(workspace: ProtectWorkspace, subject: str, paths: list[Path], folder: Path) -> None:
    session, commands, viewer = workspace.session, workspace.commands, workspace.viewer

    def idle() -> bool:
        return session.idle

    def mask() -> None:
        with open_document(paths[0]) as document:
            analyse(document.page(0))

    def zoom() -> None:
        for command in viewer.zooms:
            command.trigger()
            viewer.canvas.repaint()

    def protect() -> None:
        for path, suffix in zip(paths, suffixes, strict=True):
            inkshield.protect_file(path, folder / "api" / f"{path.stem}{suffix}")

    opening = in_window(lambda: session.add(paths), lambda: session.pictures or session.idle)
    print_row("open, mask", subject, opening, api=in_api(mask))
    in_window(lambda: None, idle)
    in_window(commands["protect"].trigger, lambda: session.idle or workspace.panel.run_card.bar.value() > 0)
    print_row("cancel", subject, in_window(commands["cancel"].trigger, idle))
    protecting = in_window(commands["protect_all"].trigger, idle)
    suffixes = [item.result.report.target.suffix for item in session.items if item.result]
    command = in_process("inkshield", "protect", *paths, "-o", folder / "command")
    print_row("protect", subject, protecting, command, in_api(protect))
    print_row("zoom four times", subject, in_window(zoom, idle))
    print_row("Forger's view", subject, in_window(viewer.views["forger"].trigger, idle))
    viewer.views["side"].trigger()
    print_row("save", subject, in_window(lambda: session.save(session.items, folder / "window", True), idle))
    for item in reversed(session.items[:]):
        session.remove(item)
    in_window(lambda: None, idle)
