"""What a case holds, as plain data."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from inkshield.errors import DocumentError
from inkshield.ink.files import read_ink
from inkshield.ink.formats.inkml import inkml_bytes
from inkshield.ink.sample import Sample
from inkshield.writers.evidence import Candidate, Identification, Kind

KEPT_CANDIDATES = 100


@dataclass(frozen=True)
class Details:
    reference: str = ""  # the case's number
    examiner: str = ""
    submitted_by: str = ""
    received: str = ""
    purpose: str = ""
    notes: str = ""


@dataclass(frozen=True, eq=False)
class Original:
    """A pen file byte for byte, and the ink that was read from it."""

    name: str
    data: bytes
    samples: Sequence[Sample]
    from_pad: bool = False

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @classmethod
    def read(cls, path: Path) -> Original:
        try:
            before = path.stat()
            samples = read_ink(path)
            data, after = path.read_bytes(), path.stat()
        except OSError as error:
            raise DocumentError(path, f"can't be read ({error.strerror})") from error
        if (before.st_mtime_ns, before.st_size) != (after.st_mtime_ns, after.st_size):
            raise DocumentError(path, "it changed while it was being read")
        return cls(samples[0].source, data, samples)

    @classmethod
    def of(cls, samples: Sequence[Sample], name: str, from_pad: bool = True) -> Original:
        """For ink that came in no file, InkML is the original."""
        return cls(name, inkml_bytes(samples), samples, from_pad)


@dataclass(frozen=True)
class KeptFile:
    name: str
    sha256: str  # of its bytes, as `sha256sum` gives it
    size: int
    added: str  # when, in ISO 8601
    from_pad: bool


@dataclass(frozen=True)
class Finding:
    result: Identification  # with at most `KEPT_CANDIDATES`
    enrolled: int  # writers
    compared: int
    made: str  # when, in ISO 8601
    method: str  # the versions of InkShield and of its models
    basis: str  # a hash of the method and the known ink; the finding is out of date once that changes

    def to_json(self) -> str:
        candidates = [vars(each) for each in self.result.candidates]
        return json.dumps(vars(self) | {"result": vars(self.result) | {"candidates": candidates}})

    @classmethod
    def from_json(cls, text: str) -> Finding:
        facts = json.loads(text)
        result = Identification(**facts["result"])
        candidates = [Candidate(**each) for each in facts["result"]["candidates"]]
        return cls(**facts | {"result": replace(result, candidates=candidates)})


@dataclass(frozen=True)
class Exhibit:
    """Questioned ink, taken to be by one writer."""

    number: int
    label: str
    submitted_by: str = ""  # where it differs from the case's
    received: str = ""
    notes: str = ""
    kind: Kind | None = None  # where the examiner said what it is
    files: Sequence[KeptFile] = ()
    finding: Finding | None = None  # the latest

    @property
    def code(self) -> str:
        return f"Q{self.number}"


@dataclass(frozen=True)
class LogEntry:
    time: str  # in ISO 8601
    text: str
    correction: bool  # whether it changed or removed evidence that the case already held
