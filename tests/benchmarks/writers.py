"""Times the second job."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from inkshield.ink.files import read_ink
from inkshield.writers.library import WriterLibrary
from inkshield_desktop.examine.workspace import ExamineWorkspace
from tests.benchmarks import inputs
from tests.benchmarks.clocks import in_api, in_process, in_window, print_row


def time_writers(examine: ExamineWorkspace, writers: int, inks: dict[str, Path], folder: Path) -> None:
    """Each interface has a library of its own."""
    session = examine.session

    def idle() -> bool:
        return session.idle

    def command(*arguments: str | Path) -> str:
        return in_process("inkshield", "writers", *arguments, "--library", folder / "command.sqlite")

    def time_ink(subject: str, path: Path) -> None:
        print_row(
            "check",
            subject,
            in_window(lambda: session.add_exhibits([[path]]), idle),
            command("identify", path),
            in_api(lambda: library.identify(read_ink(path))),
        )
        number, writer = session.state.number, session.state.shown
        assert number and writer
        report = in_window(lambda: examine.cases.save_report(folder / "case.pdf", [number], writer), idle)
        print_row("report", subject, report)
        in_window(lambda: session.change(lambda case: case.remove_exhibit(number)), idle)
        print_row(
            "enrol",
            subject,
            in_window(lambda: session.enrol_files(subject, [path]), idle),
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
    session, subject = examine.session, f"a case of {exhibits} exhibits"
    path, files = inputs.case(folder / "timed.inkcase"), inputs.exhibits(folder, exhibits)
    steps: dict[str, Callable[[], object]] = {
        "add and check": lambda: session.add_exhibits([[file] for file in files]),
        "open": lambda: session.open_case(path),
        "show another": lambda: session.show(exhibits),
        "report": lambda: examine.cases.save_report(folder / "case.pdf"),
    }
    in_window(steps["open"], lambda: session.idle)
    for feature, step in steps.items():
        print_row(feature, subject, in_window(step, lambda: session.idle))
    session.close_case()
