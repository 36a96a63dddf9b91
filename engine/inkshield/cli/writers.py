"""`inkshield writers`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import inkshield
from inkshield.cli.console import printable, results, say

if TYPE_CHECKING:
    from inkshield.ink.sample import Sample

app = typer.Typer(
    no_args_is_help=True, help="Enrol writers from pen files, and check who wrote a piece of ink."
)

Files = Annotated[
    list[Path], typer.Argument(help="InkML, UNIPEN, SVC, IAM-OnDB, .pot or CSV files.", readable=False)
]
Library = Annotated[Path | None, typer.Option(help="A library other than your own.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SHOWN_CANDIDATES = 10


def _read(files: list[Path]) -> list[Sample]:
    return [sample for path in files for sample in inkshield.read_ink(path)]


def _print(text: str, style: str | None = None) -> None:
    results.print(printable(text), style=style)


@app.command()
def enrol(name: str, files: Files, library: Library = None) -> None:
    """Add ink to a writer, who is created if new. If any file is bad, nothing is added."""
    from inkshield.writers.evidence import ENOUGH_TO_ENROL
    from inkshield.writers.library import tidy_name

    samples = _read(files)
    with inkshield.WriterLibrary(library) as writers:
        added = writers.enrol(name, samples)
        writer = next(w for w in writers.writers() if w.name.casefold() == tidy_name(name).casefold())
    letters = max(writer.letters.values())
    _print(f"{writer.name}: {added} of {len(samples)} samples were new; about {letters:.0f} letters in all.")
    if letters < ENOUGH_TO_ENROL:
        _print(f"Checks are more reliable from {ENOUGH_TO_ENROL} letters up.")


@app.command()
def identify(files: Files, library: Library = None, as_json: AsJson = False) -> None:
    """Say which enrolled writer wrote these files, taken together, or that none did."""
    from inkshield.writers.evidence import ratio_text

    samples = _read(files)
    with inkshield.WriterLibrary(library) as writers:
        result = writers.identify(samples)
    if as_json:
        print(json.dumps(result.to_json(), indent=2))
        return
    _print(result.headline, "bold")
    _print(f"{result.reason} Ink: about {result.letters:.0f} letters.")
    for candidate in result.candidates[:SHOWN_CANDIDATES]:
        _print(f"  LR {ratio_text(candidate.log10_lr):>6}  {candidate.name}: {candidate.wording}")
    if len(result.candidates) > SHOWN_CANDIDATES:
        _print(f"  and {len(result.candidates) - SHOWN_CANDIDATES} more, which --json lists")
    for caution in result.cautions:
        _print(caution, "yellow")


@app.command("list")
def list_writers(library: Library = None, as_json: AsJson = False) -> None:
    """List the enrolled writers."""
    with inkshield.WriterLibrary(library) as writers:
        listed = writers.writers()
    if as_json:
        print(json.dumps([asdict(writer) for writer in listed], indent=2))
    elif not listed:
        say("No one is enrolled yet.")
    else:
        for writer in listed:
            _print(f"{writer.name}: {writer.summary}")


@app.command()
def rename(name: str, new_name: str, library: Library = None) -> None:
    """Give a writer another name."""
    with inkshield.WriterLibrary(library) as writers:
        writers.rename(name, new_name)
    _print(f"{name} is now {new_name}.")


@app.command()
def remove(name: str, library: Library = None) -> None:
    """Erase a writer and all their ink."""
    with inkshield.WriterLibrary(library) as writers:
        writers.remove(name)
    _print(f"{name} and their ink are erased.")


@app.command()
def export(path: Path, library: Library = None) -> None:
    """Write the whole library to a new file."""
    with inkshield.WriterLibrary(library) as writers:
        writers.export_to(path)
    _print(f"Exported to {path}")


@app.command("import")
def import_library(path: Path, library: Library = None) -> None:
    """Add the writers of an exported library. Nothing that is enrolled is lost."""
    with inkshield.WriterLibrary(library) as writers:
        counts = writers.import_from(path)
    for name, count in counts.items():
        _print(f"{name}: new samples: {count}")
