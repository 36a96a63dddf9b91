"""Protects files from end to end: a draft, a copy in a hidden file, its check, and only then its name."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

from inkshield.analysis import Edit
from inkshield.checking.report import Report
from inkshield.checksums import shipped_hashes
from inkshield.devices import describe, is_out_of_memory, pick_device
from inkshield.documents import ledger, open_document
from inkshield.documents.encoding import KINDS, Encoding, Output
from inkshield.documents.framing import Framing
from inkshield.documents.naming import Target, copy_names, give_free_name, refuse_own_copy
from inkshield.errors import DocumentError
from inkshield.files import flush_to_disk, partial_file
from inkshield.protection.draft import Draft, make_draft
from inkshield.protection.progress import Progress, Tracker
from inkshield.protection.protector import Protector
from inkshield.protection.saving import check_copy, write_copy
from inkshield.protection.settings import DEFAULT_STRENGTH, Settings, settings_for
from inkshield.protection.source import Source
from inkshield.protection.spool import Spool

WRITING_FROM, CHECKING_FROM = 0.88, 0.92  # shares of a run's time, roughly
OnProgress = Callable[[Progress], None]
AnyPath = str | os.PathLike[str]


def protect_file(
    source: AnyPath,
    target: AnyPath,
    strength: str | Settings = DEFAULT_STRENGTH,
    *,
    seed: int = 0,
    device: str = "auto",
    jpeg_quality: int | None = None,
    max_bytes: int | None = None,
    edits: Mapping[int, Sequence[Edit]] | None = None,
    framings: Mapping[int, Framing] | None = None,
    progress: OnProgress = lambda _: None,
    resume: bool = False,
) -> Report:
    """Writes a protected copy of `source`, in the format that `target`'s ending names.

    `framings` turns and crops pages, and `edits` keeps, protects or covers regions of them, by page index.
    `progress` is called several times a second, and may raise to cancel. With `resume`, a target that this
    very call made before is checked, not made again. Nothing is written unless the whole run succeeds: a file
    with no ink raises `NoInkError`, and any other trouble with the files `DocumentError`.
    """
    own = Source(Path(source), edits or {}, framings or {})
    output = Output(jpeg_quality=jpeg_quality, max_bytes=max_bytes)
    return Batch(strength, seed, device).protect([own], Path(target), output, progress, resume)


def protect_as_one_pdf(
    sources: Sequence[AnyPath],
    target: AnyPath,
    strength: str | Settings = DEFAULT_STRENGTH,
    *,
    seed: int = 0,
    device: str = "auto",
    jpeg_quality: int | None = None,
    max_bytes: int | None = None,
    progress: OnProgress = lambda _: None,
) -> Report:
    """Like `protect_file`, for several pictures that become the pages of one file."""
    if not sources:
        raise DocumentError(Path(target), "there are no pictures to put in it")
    output = Output(jpeg_quality=jpeg_quality, max_bytes=max_bytes)
    return Batch(strength, seed, device).protect(
        [Source(Path(s)) for s in sources], Path(target), output, progress
    )


class Batch:
    """Files that are protected together, and so come out in the same other hand."""

    def __init__(self, strength: str | Settings, seed: int = 0, device: str = "auto") -> None:
        self._protector = Protector(settings_for(strength), pick_device(device), seed)
        self._seed, self._spool = seed, Spool()
        self._made: set[Path] = set()

    def protect(
        self,
        sources: Sequence[Source],
        target: Path,
        output: Output,
        progress: OnProgress,
        resume: bool = False,
    ) -> Report:
        """Into one file, whose ending picks the format."""
        with _explained(sources[0].path, target):
            encoding = _encoding(sources, target, output)
            name = Target(target, [source.path for source in sources])
            kept = resume and self._kept(sources[0], target, encoding, output, progress)
            return kept or self._made_anew(sources, target.parent, name.take, encoding, output, progress)

    def protect_into(self, source: Source, folder: Path, output: Output, progress: OnProgress) -> Report:
        """Under the usual name. A copy that the same call made before is checked and kept."""
        with open_document(source.path) as document:
            names = partial(copy_names, source.path, folder, output.suffix(document))
        with _explained(source.path, folder):
            encoding, digest = _encoding([source], next(names()), output), ledger.digest_of(source.path)
            earlier = (name for name in takewhile(os.path.lexists, names()) if name not in self._made)
            kept = (self._kept(source, name, encoding, output, progress) for name in earlier)
            name = partial(give_free_name, names=names(), digest=digest, taken=self._made)
            report = next(filter(None, kept), None)
            report = report or self._made_anew([source], folder, name, encoding, output, progress)
        self._made.add(report.target)
        return report

    def draft(self, source: Source, progress: OnProgress) -> Draft:
        """The slow half of `protect`. `save` is the other, and can be repeated in another format."""
        with _explained(source.path, Path("its temporary file")):
            return make_draft(source, self._protector, self._spool, self._tracker(progress, 0, WRITING_FROM))

    def save(self, drafts: Sequence[Draft], target: Path, output: Output, progress: OnProgress) -> Report:
        sources = [draft.source for draft in drafts]
        with _explained(sources[0].path, target):
            encoding = _encoding(sources, target, output)
            name = Target(target, [source.path for source in sources])
            with partial_file(target.parent) as hidden:
                return self._saved(drafts, hidden, name.take, encoding, output, progress)

    def _tracker(self, progress: OnProgress, start: float, end: float) -> Tracker:
        return Tracker(progress, describe(self._protector.device), start, end)

    def _made_anew(
        self,
        sources: Sequence[Source],
        folder: Path,
        name: Callable[[Path], Path],
        encoding: Encoding,
        output: Output,
        progress: OnProgress,
    ) -> Report:
        spool, share = Spool(), WRITING_FROM / len(sources)
        with partial_file(folder) as hidden:  # first, so that a folder that can't be written costs no work
            drafts = [
                make_draft(
                    source, self._protector, spool, self._tracker(progress, n * share, (n + 1) * share)
                )
                for n, source in enumerate(sources)
            ]
            return self._saved(drafts, hidden, name, encoding, output, progress)

    def _saved(
        self,
        drafts: Sequence[Draft],
        hidden: Path,
        name: Callable[[Path], Path],
        encoding: Encoding,
        output: Output,
        progress: OnProgress,
    ) -> Report:
        first, device, started = drafts[0], self._protector.device, time.monotonic()
        max(drafts, key=lambda draft: draft.has_writing).require_writing()
        notes = write_copy(
            hidden, drafts, encoding, output.max_bytes, self._tracker(progress, WRITING_FROM, CHECKING_FROM)
        )
        tracker = self._tracker(progress, CHECKING_FROM, 1)
        pages = check_copy(hidden, [draft.source for draft in drafts], device, tracker)
        tracker.enter("Done", 1)
        flush_to_disk(hidden)
        # Several sources make a file that is a copy of none, so no later run takes its name.
        made_from = first.digest if len(drafts) == 1 else "several"
        ledger.record(
            hidden, ledger.Origin(made_from, self._recipe(first.source, encoding, output), tuple(notes))
        )
        seconds, size = (
            time.monotonic() - started + sum(draft.seconds for draft in drafts),
            hidden.stat().st_size,
        )
        return Report(
            first.source.path, name(hidden), pages, describe(device), seconds, False, size, tuple(notes)
        )

    def _kept(
        self, source: Source, target: Path, encoding: Encoding, output: Output, progress: OnProgress
    ) -> Report | None:
        """The report on an earlier copy, if it is what this run would make."""
        origin, device, started = ledger.origin_of(target), self._protector.device, time.monotonic()
        if not origin or origin[:2] != (
            ledger.digest_of(source.path),
            self._recipe(source, encoding, output),
        ):
            return None
        pages = check_copy(target, [source], device, self._tracker(progress, 0, 1))
        seconds, size = time.monotonic() - started, target.stat().st_size
        return Report(source.path, target, pages, describe(device), seconds, True, size, origin.notes)

    def _recipe(self, source: Source, encoding: Encoding, output: Output) -> str:
        """A hash of all that a copy depends on besides its source."""
        settings = self._protector.settings
        files = [Path(own) for own in (settings.one_dm, settings.vae) if own]
        versions = [(own.stat().st_size, own.stat().st_mtime_ns) for own in files if own.exists()]
        models = version("inkshield"), shipped_hashes(), replace(settings, one_dm=None, vae=None), versions
        choices = self._seed, encoding, output.max_bytes, source.edits, source.framings
        return hashlib.sha256(repr((models, len(files), choices)).encode()).hexdigest()


def _encoding(sources: Sequence[Source], target: Path, output: Output) -> Encoding:
    """Also refuses what can't be protected, before any work."""
    count, is_usual = 0, True
    for source in sources:
        with open_document(source.path) as document:
            if document.is_pdf and len(sources) > 1:
                raise DocumentError(source.path, "only pictures can be joined; a PDF gets a copy of its own")
            count += len(document)
            is_usual &= KINDS[document.usual_suffix] == KINDS.get(target.suffix.lower())
        refuse_own_copy(source.path)
    encoding = output.encoding(target, count)
    # Whoever asks for a PNG or TIFF of another kind of file wants every shade kept.
    converted = encoding.kind in ("PNG", "TIFF") and not is_usual
    return replace(encoding, lossless=True) if converted and not encoding.jpeg_quality else encoding


@contextmanager
def _explained(source: Path, target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DocumentError(source, f"can't write {target} ({error.strerror or error})") from error
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise DocumentError(source, "there is not enough memory to protect it") from error
