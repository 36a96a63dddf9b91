"""`inkshield protect`."""

from __future__ import annotations

import json
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as ProgressBar

from inkshield.cli.console import Device, messages, printable, results, say
from inkshield.errors import DocumentError, InkShieldError, NoInkError

if TYPE_CHECKING:
    from inkshield.checking.report import Report
    from inkshield.protection.progress import Progress
    from inkshield.protection.settings import Settings

FAILED, NO_INK, INTERRUPTED = 1, 3, 130


class Strength(StrEnum):
    light = "light"
    balanced = "balanced"
    strong = "strong"
    paper = "paper"


def protect(
    paths: Annotated[list[Path], typer.Argument(help="Images, PDFs, or folders of them.", readable=False)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the copies go.")],
    strength: Annotated[
        Strength, typer.Option(help="balanced and strong also move stroke edges.", case_sensitive=False)
    ] = Strength.balanced,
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
    jpeg: Annotated[
        int | None, typer.Option(min=1, max=100, metavar="QUALITY", help="Compress as JPEG, not losslessly.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Save copies that read the same but are harder to take a writing style from."""
    from inkshield.checking.report import CAUTION
    from inkshield.documents import find_documents
    from inkshield.protection.settings import STRENGTHS

    settings = replace(STRENGTHS[strength], one_dm=one_dm, vae=vae)
    found = {path: find_documents([path]) for path in paths}
    sources = find_documents(file for files in found.values() for file in files)  # each once
    empty = [path for path, files in found.items() if not files]
    if output.exists() and not output.is_dir():
        raise InkShieldError(f"{output} is a file. -o names the folder for the copies.")
    entries = [_failure(DocumentError(path, "the folder holds no images or PDFs")) for path in empty]
    taken: set[Path] = set()
    for number, source in enumerate(sources, 1):
        label = f"{number}/{len(sources)} {printable(source.name)}"
        try:
            report = _protect_one(source, output, taken, label, settings, seed=seed, device=device, jpeg=jpeg)
        except DocumentError as error:
            entries.append(_failure(error))
            continue
        except KeyboardInterrupt:
            say(f"Stopped at file {number} of {len(sources)}. The same command finishes the rest.", "yellow")
            raise typer.Exit(INTERRUPTED) from None
        except InkShieldError:
            raise  # a missing device or model would stop every file
        except Exception as error:  # a fault of ours must not cost the rest of the batch
            entries.append(_failure(DocumentError(source, f"unexpected {type(error).__name__}: {error}")))
            continue
        taken.add(report.target)
        entries.append(report.to_json())
        if not as_json:
            _show(report)
    if as_json:
        print(json.dumps({"strength": strength, "seed": seed, "files": entries}, indent=2))
    elif taken:
        results.print(CAUTION, style="dim")
    statuses = {entry["status"] for entry in entries}
    raise typer.Exit(FAILED if "error" in statuses else NO_INK if "no_ink" in statuses else 0)


def _protect_one(
    source: Path,
    folder: Path,
    taken: set[Path],
    label: str,
    settings: Settings,
    seed: int,
    device: str,
    jpeg: int | None,
) -> Report:
    from inkshield.documents import open_document, output_suffix, pick_target

    with open_document(source) as document:  # refuses a bad file before torch loads
        target = pick_target(source, folder, output_suffix(document, jpeg is not None), taken)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    with ProgressBar(*columns, console=messages, transient=True, disable=not messages.is_terminal) as bar:
        task = bar.add_task(f"{label}: Loading", total=1)
        from inkshield.protection.pipeline import protect_file
        from inkshield.protection.progress import about

        def show(progress: Progress) -> None:
            if progress.expected:
                say(f"{label}: One-DM will take {about(progress.expected)} on this CPU. Ctrl-C stops it.")
            bar.update(
                task, completed=min(progress.fraction, 0.999), description=f"{label}: {progress.stage}"
            )

        return protect_file(
            source, target, settings, seed=seed, device=device, jpeg_quality=jpeg, progress=show, resume=True
        )


def _failure(error: DocumentError) -> dict[str, Any]:
    no_ink = isinstance(error, NoInkError)
    say(f"{error.path}: {error.cause}", "yellow" if no_ink else "red")
    return {
        "source": str(error.path),
        "target": None,
        "status": "no_ink" if no_ink else "error",
        "error": error.cause,
    }


def _show(report: Report) -> None:
    results.print(
        printable(f"{report.source} -> {report.target}{' (made earlier)' * report.kept}"), style="bold"
    )
    results.print(f"  {report.verdict}.", style="green" if report.status == "protected" else "yellow")
    for line in (report.summary(), *report.notes()):
        results.print(f"  {line}")
