"""`inkshield writers`."""

from __future__ import annotations

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

import inkshield
from inkshield.cli.console import printable, results, say

if TYPE_CHECKING:
    from inkshield.ink.sample import Sample
    from inkshield.writers.evidence import Identification, Kind

app = typer.Typer(
    no_args_is_help=True, help="Enrol writers from pen files, and check who wrote a piece of ink."
)

Files = Annotated[
    list[Path], typer.Argument(help="Pen files: InkML, UNIPEN, SVC, CSV and others.", readable=False)
]
Library = Annotated[Path | None, typer.Option(help="A library other than your own.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Sha256 = Annotated[str, typer.Argument(help="As `samples` lists it; the first six digits may do.")]
SHOWN_CANDIDATES = 10


class InkKind(StrEnum):
    text = "text"
    signature = "signature"


ChosenKind = Annotated[InkKind | None, typer.Option(help="Overrules what the ink is taken for.")]


def _kind(chosen: InkKind | None) -> Kind | None:
    return cast("Kind | None", chosen and chosen.value)


def _read(files: list[Path]) -> list[Sample]:
    return [sample for path in files for sample in inkshield.read_ink(path)]


def _print(text: str, style: str | None = None) -> None:
    results.print(printable(text), style=style)


def _print_result(result: Identification, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_json(), indent=2))
        return
    _print(result.headline, "bold")
    _print(result.reason + f" Ink: about {result.letters:.0f} letters." * (result.kind == "text"))
    for candidate in result.candidates[:SHOWN_CANDIDATES]:
        _print(f"  {candidate.ratio:>9}  {candidate.name}: {candidate.wording}")
    if len(result.candidates) > SHOWN_CANDIDATES:
        _print(f"  and {len(result.candidates) - SHOWN_CANDIDATES} more, which --json lists")
    for caution in result.cautions:
        _print(caution, "yellow")


@app.command()
def enrol(name: str, files: Files, library: Library = None, kind: ChosenKind = None) -> None:
    """Add text or signatures to a writer, who is created if new. If any file is bad, nothing is added."""
    from inkshield.writers.evidence import ENOUGH_SIGNATURES, ENOUGH_TO_ENROL, counted
    from inkshield.writers.library import tidy_name

    samples = _read(files)
    with inkshield.WriterLibrary(library) as writers:
        added = writers.enrol(name, samples, _kind(kind))
        writer = next(w for w in writers.writers() if w.name.casefold() == tidy_name(name).casefold())
        warning = writers.odd_warning(name)
    letters, signatures = (
        max(amounts.values(), default=0) for amounts in (writer.letters, writer.signatures)
    )
    ink = [f"about {letters:.0f} letters"] * bool(letters) + [counted(int(signatures), "signature")] * bool(
        signatures
    )
    _print(f"{writer.name}: {added} of {len(samples)} samples were new; {' and '.join(ink)} in all.")
    if 0 < letters < ENOUGH_TO_ENROL:
        _print(f"Checks are more reliable from {ENOUGH_TO_ENROL} letters up.")
    if 0 < signatures < ENOUGH_SIGNATURES:
        _print(f"Checks are more reliable from {ENOUGH_SIGNATURES} signatures up.")
    if warning:
        _print(f"{warning} See `inkshield writers samples`.", "yellow")


@app.command()
def identify(files: Files, library: Library = None, as_json: AsJson = False, kind: ChosenKind = None) -> None:
    """Say which enrolled writer wrote these files, taken together, or that none did."""
    samples = _read(files)
    with inkshield.WriterLibrary(library) as writers:
        _print_result(writers.identify(samples, _kind(kind)), as_json)


@app.command()
def compare(
    files: Files,
    known: Annotated[
        list[Path], typer.Option(help="A file by the known writer; repeat for several.", readable=False)
    ],
    as_json: AsJson = False,
    kind: ChosenKind = None,
) -> None:
    """Say whether the known writer wrote these files, taken together. No one is enrolled."""
    _print_result(inkshield.compare_ink(_read(known), _read(files), _kind(kind)), as_json)


@app.command("samples")
def list_samples(name: str, library: Library = None, as_json: AsJson = False) -> None:
    """List a writer's samples, each with its SHA-256."""
    from inkshield.writers.store import FACTS

    with inkshield.WriterLibrary(library) as writers:
        listed = [
            {"sha256": each.sample.sha256, "kind": each.kind, "odd": each.odd, "enrolled": each.enrolled}
            | {fact: getattr(each.sample, fact) for fact in FACTS}
            for each in writers.specimens(name)
        ]
    if as_json:
        print(json.dumps(listed, indent=2))
        return
    for each in listed:
        facts = [" ".join(str(each[key]).split()) for key in ("kind", *FACTS) if each[key]]
        _print(f"{each['sha256']}  {', '.join(facts)}{'  (unlike the rest)' if each['odd'] else ''}")


@app.command("remove-sample")
def remove_sample(name: str, sha256: Sha256, library: Library = None) -> None:
    """Erase one sample. A writer who has no other is removed."""
    with inkshield.WriterLibrary(library) as writers:
        writers.remove_sample(name, sha256)
    _print(f"The sample is erased from {name}'s ink.")


@app.command("move-sample")
def move_sample(name: str, sha256: Sha256, to: str, library: Library = None) -> None:
    """Give one sample to another writer, who is created if new."""
    with inkshield.WriterLibrary(library) as writers:
        writers.move_sample(name, sha256, to)
    _print(f"The sample is now {to}'s.")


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
