"""Reads any supported ink file by its content, and writes InkML."""

from __future__ import annotations

import csv
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, fromstring

from inkshield.errors import DocumentError, InkShieldError
from inkshield.files import atomic_write, writing_to
from inkshield.ink.iam import read_iam
from inkshield.ink.inkml import inkml_bytes, read_inkml
from inkshield.ink.pot import is_pot, read_pot
from inkshield.ink.sample import Sample
from inkshield.ink.svc import is_svc, read_svc
from inkshield.ink.tables import read_table
from inkshield.ink.unipen import is_unipen, read_unipen

MAX_BYTES = 128_000_000
SUFFIXES = (".inkml", ".ink", ".xml", ".unipen", ".dat", ".unp", ".svc", ".pot", ".csv", ".tsv", ".txt")


def read_ink(path: str | os.PathLike[str]) -> list[Sample]:
    """The samples in an InkML, UNIPEN, Wacom SVC, IAM-OnDB, CASIA `.pot` or CSV file; y points down."""
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise InkShieldError("it is not a file")
        if path.stat().st_size > MAX_BYTES:
            raise InkShieldError(f"it is over the limit of {MAX_BYTES // 10**6} MB")
        with np.errstate(all="ignore"):  # `Sample` refuses whatever overflows
            samples = _parse(path.read_bytes())
        if not samples:
            raise InkShieldError("it holds no ink")
    except OSError as error:
        raise DocumentError(path, f"can't be read ({error.strerror})") from error
    except InkShieldError as error:
        raise DocumentError(path, str(error)) from error
    except DefusedXmlException as error:
        raise DocumentError(path, "XML entities are not allowed") from error
    except (ParseError, ValueError, LookupError, ArithmeticError, RecursionError, csv.Error) as error:
        raise DocumentError(path, f"it is truncated or damaged ({str(error)[:100]})") from error
    source = path.name.encode(errors="replace").decode()
    return [replace(sample, source=source) for sample in samples]


def _parse(data: bytes) -> list[Sample]:
    if is_pot(data):
        return read_pot(data)
    if data[:200].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        root = fromstring(data.lstrip())
        if root.find(".//StrokeSet") is not None:
            return read_iam(root)
        return [
            sample for ink in root.iter() if ink.tag.rpartition("}")[2] == "ink" for sample in read_inkml(ink)
        ]
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if not text.strip():
        return []
    if is_unipen(text):
        return read_unipen(text)
    return read_svc(text) if is_svc(text) else read_table(text)


def write_ink(path: str | os.PathLike[str], samples: Sequence[Sample]) -> None:
    """Writes InkML that `read_ink` gives back point for point. An existing file is never replaced."""
    path = Path(path)
    with writing_to(path):
        if path.exists() and path.stat().st_size:
            raise DocumentError(path, "this exists, and may be someone's only ink; choose another name")
        with atomic_write(path) as file:
            file.write(inkml_bytes(samples))
