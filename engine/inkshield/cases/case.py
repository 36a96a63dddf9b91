"""A case: one file with its own writers, its exhibits and findings, and a log of what was done."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Self

from inkshield.cases.exhibits import KEPT_CANDIDATES, Details, Exhibit, Finding, KeptFile, LogEntry, Original
from inkshield.cases.schema import CASE
from inkshield.errors import DocumentError, InkShieldError
from inkshield.files import digest_of, writing_to
from inkshield.ink.sample import Sample
from inkshield.writers.evidence import Identification, Kind, counted, listed
from inkshield.writers.library import WriterLibrary, now
from inkshield.writers.store import SAMPLE_COLUMNS, Store, from_row, insert, new_store, to_row

FILE_COLUMNS = "name, sha256, size, added, from_pad"
SHOWN_EXHIBIT, SHOWN_WRITER = "shown exhibit", "shown writer"  # facts on where the examiner left off


def _kept_file(row: sqlite3.Row) -> KeptFile:
    return KeptFile(row["name"], row["sha256"], row["size"], row["added"], bool(row["from_pad"]))


def _finding(text: str) -> Finding:
    try:
        return Finding.from_json(text)
    except (ValueError, TypeError, KeyError) as error:
        raise sqlite3.DatabaseError("a finding is damaged") from error


def _keep_file(db: sqlite3.Connection, original: Original, exhibit: int | None) -> None:
    values = original.name, original.sha256, len(original.data), now(), original.from_pad, original.data
    file = insert(db, "files", f"exhibit, {FILE_COLUMNS}, data", exhibit, *values)
    for sample in original.samples:
        if exhibit is None:
            insert(db, "known", "sample, file", sample.sha256, file)
        else:
            insert(db, "questioned", f"file, {SAMPLE_COLUMNS}", file, *to_row(sample))


def _added(number: int, file: Original | KeptFile) -> str:
    return f"Added Q{number}: {'from the pad' if file.from_pad else f'{file.name}, SHA-256 {file.sha256}'}."


def _copied(names: Collection[str], source: str) -> str:
    return f"Copied from {source}: {listed(list(names), 20)}."


def _outcome(result: Identification) -> str:
    if result.best is None or result.best.different or result.odd:
        return f"no ratio. {result.reason}"
    return f"{result.best.ratio} for {result.best.name}, {result.best.wording}"


class Case:
    """Every change is on the disk, with its line in the log, when its method returns.

    With no path, the case lives in memory, and may check its exhibits against a `borrowed` library.
    """

    def __init__(
        self, path: str | os.PathLike[str] | None = None, borrowed: WriterLibrary | None = None
    ) -> None:
        self.path = Path(path) if path else None
        if self.path and not (self.path.is_file() and self.path.stat().st_size):
            raise DocumentError(self.path, "it is empty" if self.path.is_file() else "there is no such file")
        self._store = Store(self.path, file_format=CASE)
        self.has_own_writers = borrowed is None
        self.library = borrowed or WriterLibrary(self._store)  # to read; change it through the case

    @classmethod
    def create(cls, path: str | os.PathLike[str]) -> Case:
        """A new, empty case. An existing file is never replaced."""
        with cls() as blank:
            blank.note("Began the case.")
            blank.save_copy(Path(path))
        return cls(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.library.close()
        self._store.close()

    def save_copy(self, path: Path, borrowed_writers: bool = False) -> None:
        with new_store(path, CASE) as store:
            self._store.copy_into(store)
            if not self.has_own_writers:
                self._make_own(store, borrowed_writers)

    def _make_own(self, copy: Store, with_writers: bool) -> None:
        """Findings and log lines name the borrowed library's people, who must not show in the new case."""
        lines = [_added(exhibit.number, file) for exhibit in self.exhibits() for file in exhibit.files]
        with copy.writing() as db:
            for table in ("findings", "log"):
                db.execute(f"DELETE FROM {table}")
            if with_writers:
                lines.append(_copied(WriterLibrary(copy).add_from(self.library), "a library"))
            else:
                db.execute("DELETE FROM facts WHERE key = ?", (SHOWN_WRITER,))
            for line in ("Began the case, from a check against a library.", *lines):
                insert(db, "log", "time, text, correction", now(), line, False)

    # The log, and the case's own facts.

    @contextmanager
    def _logged(self, text: str, correction: bool = False) -> Iterator[sqlite3.Connection]:
        with self._store.writing() as db:
            yield db
            self.note(text, correction)

    def note(self, text: str, correction: bool = False) -> None:
        with self._store.writing() as db:
            insert(db, "log", "time, text, correction", now(), text, correction)

    def note_report(self, path: Path) -> None:
        self.note(f"Wrote the report {path.name}, SHA-256 {digest_of(path)}.")

    def log(self) -> list[LogEntry]:
        with self._store.reading() as db:
            rows = db.execute("SELECT time, text, correction FROM log ORDER BY id")
            return [LogEntry(time, text, bool(correction)) for time, text, correction in rows]

    def facts(self) -> dict[str, str]:
        """The details, and whatever else was given to `remember`."""
        with self._store.reading() as db:
            return dict(db.execute("SELECT key, value FROM facts").fetchall())

    def remember(self, **facts: str) -> None:
        with self._store.writing() as db:
            db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", facts.items())

    def details(self) -> Details:
        facts = self.facts()
        return Details(*(facts.get(each.name, "") for each in fields(Details)))

    def set_details(self, details: Details) -> None:
        before = vars(self.details())
        if changed := [key.replace("_", " ") for key, value in vars(details).items() if value != before[key]]:
            with self._logged(f"Edited the case's details: {', '.join(changed)}."):
                self.remember(**vars(details))

    # Exhibits.

    def exhibits(self, number: int | None = None) -> list[Exhibit]:
        """All of them, or the one with this number."""
        chosen = "exhibit IS NOT NULL" if number is None else f"exhibit = {number:d}"
        files = defaultdict(list)
        with self._store.reading() as db:
            for row in db.execute(f"SELECT exhibit, {FILE_COLUMNS} FROM files WHERE {chosen} ORDER BY id"):
                files[row["exhibit"]].append(_kept_file(row))
            latest = dict(
                db.execute(f"SELECT exhibit, finding FROM findings WHERE {chosen} ORDER BY id").fetchall()
            )
            findings = {key: _finding(text) for key, text in latest.items()}
            return [
                Exhibit(**row, files=files[row["number"]], finding=findings.get(row["number"]))
                for row in map(dict, db.execute("SELECT * FROM exhibits ORDER BY number"))
                if row["number"] in files
            ]

    def exhibit(self, number: int) -> Exhibit:
        if not (found := self.exhibits(number)):
            raise InkShieldError(f"The case has no exhibit Q{number}.")
        return found[0]

    def add_exhibit(self, originals: Sequence[Original], label: str = "") -> int:
        """Returns its number. Files that already make an exhibit stay that exhibit."""
        hashes = [original.sha256 for original in originals]
        with self._store.writing() as db:
            for (number,) in db.execute(
                "SELECT exhibit FROM files WHERE sha256 = ? AND exhibit", hashes[:1]
            ).fetchall():
                if [file.sha256 for file in self.exhibit(number).files] == hashes:
                    return int(number)
            number = insert(db, "exhibits", "label", label or listed([each.name for each in originals], 2))
            assert number
            for original in originals:
                _keep_file(db, original, number)
                self.note(_added(number, original))
        return number

    def copy_exhibit(self, other: Case, number: int) -> None:
        """Takes another case's exhibit under the same number, without its findings."""
        with other._store.reading() as source, self._logged(f"Added Q{number}.") as db:
            for table, chosen in (
                ("exhibits", "number = ?"),
                ("files", "exhibit = ?"),
                ("questioned", "file IN (SELECT id FROM files WHERE exhibit = ?)"),
            ):
                for row in source.execute(f"SELECT * FROM {table} WHERE {chosen} ORDER BY rowid", (number,)):
                    insert(db, table, ", ".join(row.keys()), *row)

    def rewrite_exhibit(self, number: int, original: Original) -> None:
        """For ink that is still being written on the pad. No exhibit from a file can be changed."""
        with self._store.writing() as db:
            if not all(file.from_pad for file in self.exhibit(number).files):
                raise InkShieldError("An exhibit that came as a file can't be changed.")
            db.execute("DELETE FROM files WHERE exhibit = ?", (number,))
            db.execute("DELETE FROM findings WHERE exhibit = ?", (number,))
            _keep_file(db, original, number)

    def finish_exhibit(self, number: int) -> None:
        """Logs the hash and the finding of ink from the pad, once the writing is over."""
        exhibit = self.check(number, logged=False)
        assert exhibit.finding
        self.note(f"Finished {exhibit.code}: SHA-256 {exhibit.files[0].sha256}.")
        self._note_finding(exhibit, exhibit.finding.result)

    def _note_finding(self, exhibit: Exhibit, result: Identification) -> None:
        self.note(f"Checked {exhibit.code}: {_outcome(result).rstrip('.')}.")

    def edit_exhibit(self, edited: Exhibit) -> None:
        """Stores its label, submitter, date, notes and kind."""
        before, keys = self.exhibit(edited.number), ("label", "submitted_by", "received", "notes", "kind")
        if not (changed := [key for key in keys if getattr(before, key) != getattr(edited, key)]):
            return
        what = ", ".join(
            f"weigh as {edited.kind or 'recognised'}" if key == "kind" else key.replace("_", " ")
            for key in changed
        )
        with self._logged(f"Edited {edited.code}: {what}.") as db:
            values = *(getattr(edited, key) for key in keys), edited.number
            db.execute(f"UPDATE exhibits SET ({', '.join(keys)}) = (?, ?, ?, ?, ?) WHERE number = ?", values)
            if "kind" in changed:
                db.execute(
                    "UPDATE findings SET finding = json_set(finding, '$.basis', '') WHERE exhibit = ?",
                    values[-1:],
                )

    def remove_exhibit(self, number: int) -> None:
        exhibit = self.exhibit(number)
        files = "; ".join(f"{file.name}, SHA-256 {file.sha256}" for file in exhibit.files)
        with self._logged(f"Removed {exhibit.code}: {files}.", correction=True) as db:
            db.execute("DELETE FROM exhibits WHERE number = ?", (number,))

    def samples(self, number: int) -> list[Sample]:
        query = """SELECT questioned.* FROM questioned JOIN files ON file = id WHERE exhibit = ?
            ORDER BY questioned.rowid"""
        with self._store.reading() as db:
            return [from_row(row) for row in db.execute(query, (number,))]

    def original(self, sha256: str) -> bytes:
        """A kept file's bytes, which are checked against the hash."""
        with self._store.reading() as db:
            row = db.execute("SELECT data FROM files WHERE sha256 = ?", (sha256,)).fetchone()
            if row is None or hashlib.sha256(row[0]).hexdigest() != sha256:
                raise sqlite3.DatabaseError(f"the file with the SHA-256 {sha256} is missing or altered")
            return bytes(row[0])

    def save_originals(self, number: int, folder: Path) -> list[Path]:
        """Writes an exhibit's files as they came, named after the exhibit. No file is replaced."""
        exhibit, paths = self.exhibit(number), []
        for index, file in enumerate(exhibit.files, 1):
            name = PureWindowsPath(file.name).name  # a case from elsewhere must not choose the folder
            path = folder / f"{exhibit.code}{f'-{index}' * (len(exhibit.files) > 1)} {name}"
            data = self.original(file.sha256)
            with writing_to(path), path.open("xb") as written:
                written.write(data)
            paths.append(path)
        return paths

    # Findings.

    @cached_property
    def method(self) -> str:
        from inkshield.writers.signatures.calibration import VERSION, load_calibration

        model = self.library.model
        return (
            f"InkShield {version('inkshield')}, text model {model.version} ({model.sha256[:12]}), "
            f"signature model {VERSION} ({load_calibration().sha256[:12]})"
        )

    def basis(self) -> str:
        return hashlib.sha256(f"{self.method} {self.library.fingerprint()}".encode()).hexdigest()

    def check(self, number: int, logged: bool = True) -> Exhibit:
        """The exhibit with a finding that is up to date."""
        exhibit, basis = self.exhibit(number), self.basis()
        if exhibit.finding and exhibit.finding.basis == basis:
            return exhibit
        samples = self.samples(number)
        try:
            result = self.library.identify(samples, exhibit.kind)
        except DocumentError:
            raise
        except InkShieldError as refusal:  # the exhibit's own fault, which is its finding
            result = Identification("not_comparable", str(refusal), [], 0, samples[0].tool, [])
        counts = len(result.candidates), sum(each.compared for each in result.candidates)
        kept = replace(result, candidates=result.candidates[:KEPT_CANDIDATES])
        finding = Finding(kept, *counts, now(), self.method, basis)
        with self._store.writing() as db:
            db.execute(
                "INSERT INTO findings VALUES (NULL, ?, ?, ?)", (number, self.method, finding.to_json())
            )
            before = exhibit.finding
            if logged and not (
                before and (before.method, _outcome(before.result)) == (self.method, _outcome(result))
            ):
                self._note_finding(exhibit, result)
        return replace(exhibit, finding=finding)

    def findings(self, number: int) -> list[Finding]:
        """The last one by each version of the method, oldest first."""
        with self._store.reading() as db:
            rows = db.execute("SELECT finding FROM findings WHERE exhibit = ? ORDER BY id", (number,))
            return [_finding(text) for (text,) in rows]

    # Writers.

    def enrol(self, name: str, originals: Sequence[Original], kind: Kind | None = None) -> int:
        """Returns how many of the samples were new."""
        with self._store.writing() as db:
            added = self.library.enrol(name, [each for file in originals for each in file.samples], kind)
            for original in originals if added and self.has_own_writers else ():
                _keep_file(db, original, None)
                samples = counted(len(original.samples), "sample")
                self.note(f"Enrolled {samples} of {name}: {original.name}, SHA-256 {original.sha256}.")
        return added

    def known_files(self) -> dict[str, KeptFile]:
        """The file that each known sample came in, by the sample's SHA-256."""
        with self._store.reading() as db:
            rows = db.execute(f"SELECT sample, {FILE_COLUMNS} FROM known JOIN files ON file = id")
            return {row["sample"]: _kept_file(row) for row in rows}

    def add_writers(self, library: WriterLibrary, source: str, names: Collection[str] | None = None) -> int:
        """Copies writers in, and returns how many samples were new."""
        with self._store.writing():
            counts = self.library.add_from(library, names)
            self.note(_copied(counts, source))
        return sum(counts.values())

    def rename(self, name: str, new_name: str) -> None:
        with self._logged(f"Renamed {name} to {new_name}."):
            self.library.rename(name, new_name)

    def set_kind(self, name: str, hashes: Sequence[str], kind: Kind) -> None:
        with self._logged(f"Marked as {kind}: {self._named(name, hashes)}.", correction=True):
            for sha256 in hashes:
                self.library.set_kind(name, sha256, kind)

    def move_samples(self, name: str, hashes: Sequence[str], to: str) -> None:
        with self._logged(f"Moved to {to}: {self._named(name, hashes)}.", correction=True):
            for sha256 in hashes:
                self.library.move_sample(name, sha256, to)

    def remove_samples(self, name: str, hashes: Sequence[str], reason: str = "") -> None:
        text = f"Removed {self._named(name, hashes)}." + f" Reason: {reason}" * bool(reason)
        with self._erasing(text):
            for sha256 in hashes:
                self.library.remove_sample(name, sha256)

    def remove_writer(self, name: str) -> None:
        with self._erasing(f"Removed {name} and their ink."):
            self.library.remove(name)

    @contextmanager
    def _erasing(self, text: str) -> Iterator[None]:
        """A file of known ink goes with the last of its samples."""
        with self._logged(text, correction=True) as db:
            yield
            db.execute("DELETE FROM known WHERE sample NOT IN (SELECT sha256 FROM samples)")
            db.execute("DELETE FROM files WHERE exhibit IS NULL AND id NOT IN (SELECT file FROM known)")
        self._store.compact()

    def _named(self, name: str, hashes: Sequence[str]) -> str:
        sources = {each.sha256: each.source or "the pad" for each in self.library.samples(name)}
        samples = ", ".join(f"{sha256[:12]} from {sources.get(sha256, '?')}" for sha256 in hashes)
        return f"{counted(len(hashes), 'sample')} of {name} ({samples})"
