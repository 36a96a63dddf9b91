"""`inkshield protect`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as ProgressBar

from inkshield.cli.console import Device, messages, printable, results, say
from inkshield.errors import DocumentError, InkShieldError, NoInkError
from inkshield.protection.progress import Progress, about

if TYPE_CHECKING:
    from inkshield.checking.report import Report
    from inkshield.documents.encoding import Output
    from inkshield.protection.pipeline import Batch

FAILED, NO_INK, INTERRUPTED = 1, 3, 130


class Strength(StrEnum):
    balanced = "balanced"
    strong = "strong"
    light = "light"
    paper = "paper"


class Format(StrEnum):
    same = "same"
    png = "png"
    jpeg = "jpeg"


def protect(
    paths: Annotated[list[Path], typer.Argument(help="Images, PDFs, or folders of them.", readable=False)],
    folder: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the copies go.")],
    strength: Annotated[
        Strength,
        typer.Option(
            help="balanced disguises your hand, strong disguises it more, and light keeps its exact look.",
            case_sensitive=False,
        ),
    ] = Strength.balanced,
    kind: Annotated[
        Format,
        typer.Option(
            "--format",
            help="same makes the same kind of file. A PDF always stays a PDF.",
            case_sensitive=False,
        ),
    ] = Format.same,
    jpeg: Annotated[
        int | None, typer.Option(min=1, max=100, metavar="QUALITY", help="Compress as JPEG of this quality.")
    ] = None,
    fit: Annotated[
        float | None,
        typer.Option(min=0.001, max=1e6, metavar="MB", help="Make each copy at most this large."),
    ] = None,
    one_pdf: Annotated[
        str | None, typer.Option(metavar="NAME", help="Save all the pictures as one PDF, in FOLDER.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed repeats a result on the CPU.")] = 0,
    device: Annotated[
        Device, typer.Option(help="auto takes a GPU if there is one.", case_sensitive=False)
    ] = Device.auto,
    one_dm: Annotated[
        Path | None,
        typer.Option(metavar="CHECKPOINT", help="Aim at the published One-DM, from its checkpoint."),
    ] = None,
    vae: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="One-DM's autoencoder; by default it is downloaded.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Save copies that read the same, but from which your hand is harder to copy."""
    from inkshield.checking.report import CAUTION, INVISIBLE
    from inkshield.documents.encoding import Output
    from inkshield.protection.settings import STRENGTHS

    if jpeg and kind == Format.png:
        raise typer.BadParameter("--jpeg can't go with --format png.")
    if fit is not None and not fit > 0:  # "nan" passes the range
        raise typer.BadParameter("--fit takes a number of megabytes.")
    if folder.exists() and not folder.is_dir():
        raise InkShieldError(f"{folder} is a file. -o names the folder for the copies.")
    settings = replace(STRENGTHS[strength], one_dm=one_dm, vae=vae)
    output = Output(kind, jpeg, round(fit * 1e6) if fit else None)

    @cache
    def batch() -> Batch:
        from inkshield.protection.pipeline import Batch

        return Batch(settings, seed, device)

    sources, entries = _find(paths)
    joined = folder / f"{one_pdf}{'.pdf' * (not one_pdf.lower().endswith('.pdf'))}" if one_pdf else None
    groups = [sources] if joined and sources else [[source] for source in sources]
    for number, group in enumerate(groups, 1):
        label = f"{number}/{len(groups)} {printable((joined or group[0]).name)}"
        try:
            report = _protect(batch, group, folder, joined, output, label)
        except DocumentError as error:
            entries.append(_failure(error))
            continue
        except KeyboardInterrupt:
            say(f"Stopped at file {number} of {len(groups)}. The same command finishes the rest.", "yellow")
            raise typer.Exit(INTERRUPTED) from None
        except InkShieldError:
            raise  # a missing device or model would stop every file
        except Exception as error:  # a fault of ours must not cost the rest of the batch
            entries.append(_failure(DocumentError(group[0], f"unexpected {type(error).__name__}: {error}")))
            continue
        entries.append(report.to_json() | ({"sources": list(map(str, group))} if joined else {}))
        if not as_json:
            _show(report, f"{len(group)} files" if len(group) > 1 else str(report.source), strength)
    if as_json:
        print(json.dumps({"strength": strength, "seed": seed, "files": entries}, indent=2))
    elif any(entry["target"] for entry in entries):
        results.print(f"{INVISIBLE} " * (strength in ("light", "paper")) + CAUTION, style="dim")
    statuses = {entry["status"] for entry in entries}
    raise typer.Exit(FAILED if "error" in statuses else NO_INK if "no_ink" in statuses else 0)


def _find(paths: list[Path]) -> tuple[list[Path], list[dict[str, Any]]]:
    """The files to protect, each once, and a failure for each folder that holds none."""
    from inkshield.documents import find_documents

    found = {
        path: find_documents([path], lambda file, why: say(f"Skipped {file}: {why}.", "dim"))
        for path in paths
    }
    empty = [
        DocumentError(path, "the folder holds no images or PDFs")
        for path, files in found.items()
        if not files
    ]
    return find_documents(file for files in found.values() for file in files), list(map(_failure, empty))


def _protect(
    batch: Callable[[], Batch],
    group: list[Path],
    folder: Path,
    joined: Path | None,
    output: Output,
    label: str,
) -> Report:
    from inkshield.checking.report import SIGNED
    from inkshield.documents import open_document
    from inkshield.protection.source import Source

    with open_document(group[0]) as document:  # refuses a bad file before torch loads
        if document.is_signed:
            say(f"{group[0]}: {SIGNED}", "yellow")
    with _progress_bar(label) as show:
        if joined:
            return batch().protect([Source(path) for path in group], joined, output, show)
        return batch().protect_into(Source(group[0]), folder, output, show)


@contextmanager
def _progress_bar(label: str) -> Iterator[Callable[[Progress], None]]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    with ProgressBar(*columns, console=messages, transient=True, disable=not messages.is_terminal) as bar:
        task = bar.add_task(f"{label}: Loading", total=1)

        def show(progress: Progress) -> None:
            if progress.expected:
                say(f"{label}: One-DM will take {about(progress.expected)} on this CPU. Ctrl-C stops it.")
            bar.update(
                task, completed=min(progress.fraction, 0.999), description=f"{label}: {progress.stage}"
            )

        yield show


def _failure(error: DocumentError) -> dict[str, Any]:
    no_ink = isinstance(error, NoInkError)
    say(f"{error.path}: {error.cause}", "yellow" if no_ink else "red")
    return {
        "source": str(error.path),
        "target": None,
        "status": "no_ink" if no_ink else "error",
        "error": error.cause,
    }


def _show(report: Report, source: str, strength: str) -> None:
    from inkshield.documents.encoding import file_size

    facts = file_size(report.size) + ", made earlier" * report.kept
    results.print(printable(f"{source} -> {report.target} ({facts})"), style="bold")
    results.print(f"  {report.verdict}", style="green" if report.status == "protected" else "yellow")
    stronger = "" if strength == "strong" else "Try --strength strong."
    for line in (*report.advice(stronger), *report.notes()):
        results.print(f"  {line}")
    if report.words:
        results.print(f"  {report.summary()}", style="dim")
