"""Times the second job."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from inkshield.ink.files import read_ink
from inkshield.writers.library import WriterLibrary
from inkshield_desktop.benchmark import inputs
from inkshield_desktop.benchmark.clocks import in_api, in_process, in_window, print_row
from inkshield_desktop.examine.workspace import ExamineWorkspace


def time_writers(examine: ExamineWorkspace, writers: int, inks: dict[str, Path], folder: Path) -> None:
    """Each interface has a library of its own."""
    desk = examine.desk

    def idle() -> bool:
        return desk.idle

    def command(*arguments: str | Path) -> str:
        return in_process("inkshield", "writers", *arguments, "--library", folder / "command.sqlite")

    def time_ink(subject: str, path: Path) -> None:
        print_row(
            "check",
            subject,
            in_window(lambda: desk.add_exhibits([[path]]), idle),
            command("identify", path),
            in_api(lambda: library.identify(read_ink(path))),
        )
        number, writer = desk.state.number, desk.state.shown
        assert number and writer
        report = in_window(lambda: examine.cases.save_report(folder / "case.pdf", [number], writer), idle)
        print_row("report", subject, report)
        in_window(lambda: desk.change(lambda case: case.remove_exhibit(number)), idle)
        print_row(
            "enrol",
            subject,
            in_window(lambda: desk.enrol_files(subject, [path]), idle),
            command("enrol", subject, path),
            in_api(lambda: library.enrol(subject, read_ink(path))),
        )

    export = inputs.exported_library(folder / f"{writers}.sqlite", writers)
    with WriterLibrary(folder / "api.sqlite") as library:
        print_row(
            "import, list",
            f"{writers:,} writers",
            in_window(lambda: examine.people.import_from(export), idle),
            f"{command('import', export)} + {command('list')}",
            in_api(lambda: (library.import_from(export), library.writers())),
        )
        for name, path in inks.items():
            time_ink(f"{name}, {writers:,} writers", path)


def time_case(examine: ExamineWorkspace, exhibits: int, folder: Path) -> None:
    desk, subject = examine.desk, f"a case of {exhibits} exhibits"
    path, files = inputs.case(folder / "timed.inkcase"), inputs.exhibits(folder, exhibits)
    steps: dict[str, Callable[[], object]] = {
        "add and check": lambda: desk.add_exhibits([[file] for file in files]),
        "open": lambda: desk.open_case(path),
        "show another": lambda: desk.show(exhibits),
        "report": lambda: examine.cases.save_report(folder / "case.pdf"),
    }
    in_window(steps["open"], lambda: desk.idle)
    for feature, step in steps.items():
        print_row(feature, subject, in_window(step, lambda: desk.idle))
    desk.close_case()
