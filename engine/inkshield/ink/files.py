"""Reads any supported ink file by its content, and writes InkML."""

from __future__ import annotations

import csv
import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError

from inkshield.errors import DocumentError, InkShieldError
from inkshield.files import atomic_write, writing_to
from inkshield.ink.formats.csv_table import read_table
from inkshield.ink.formats.decoding import decode_text, is_xml, local_name, parse_xml
from inkshield.ink.formats.iam import read_iam
from inkshield.ink.formats.inkml import inkml_bytes, read_inkml
from inkshield.ink.formats.limits import check_size
from inkshield.ink.formats.office import is_office, read_office
from inkshield.ink.formats.pot import is_pot, read_pot
from inkshield.ink.formats.svc import is_svc, read_svc
from inkshield.ink.formats.uim import is_uim, read_uim
from inkshield.ink.formats.unipen import is_unipen, read_unipen
from inkshield.ink.formats.xournal import gunzip, is_gzipped, read_xournal
from inkshield.ink.sample import Sample

SUFFIXES = (
    *(".inkml", ".ink", ".xml", ".docx", ".pptx", ".xlsx", ".xopp", ".xoj", ".uim"),
    *(".unipen", ".dat", ".unp", ".svc", ".pot", ".csv", ".tsv", ".txt"),
)
# How PNG, JPEG, PDF, TIFF, GIF, WebP, HEIF and AVIF, JPEG 2000 and BMP begin.
_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|%PDF|II[*+]\0|MM\0[*+]|GIF8|RIFF....WEBP|....ftyp|....jP  |BM....\0\0\0\0",
    re.DOTALL,
)
NO_MOVEMENT = (
    "a picture or PDF holds no pen movement, and the writer check reads how the pen moved. "
    "Write on the pad, or open a file that a tablet saved"
)
_DAMAGE = (
    *(ParseError, ValueError, LookupError, ArithmeticError, RecursionError, EOFError, NotImplementedError),
    *(csv.Error, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error),
)


def read_ink(path: str | os.PathLike[str]) -> list[Sample]:
    """The samples in a pen file of any format in `inkshield.ink.formats`; y points down."""
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise InkShieldError("it is not a file")
        check_size(path.stat().st_size)
        with np.errstate(all="ignore"):  # `Sample` refuses whatever overflows
            samples = _parse(path.read_bytes(), path)
        if not samples:
            raise InkShieldError("it holds no ink")
    except InkShieldError as error:
        raise DocumentError(path, str(error)) from error
    except DefusedXmlException as error:
        raise DocumentError(path, "XML entities are not allowed") from error
    except _DAMAGE as error:
        raise DocumentError(path, f"it is truncated or damaged ({str(error)[:100]})") from error
    except OSError as error:
        raise DocumentError(path, f"can't be read ({error.strerror})") from error
    source = path.name.encode(errors="replace").decode()
    return [replace(sample, source=source) for sample in samples]


def _parse(data: bytes, path: Path) -> list[Sample]:
    if _PICTURE.match(data):
        raise InkShieldError(NO_MOVEMENT)
    if is_office(data):
        return read_office(data)
    if is_uim(data):
        return read_uim(data)
    if is_gzipped(data):
        data = gunzip(data)
    if is_pot(data):
        return read_pot(data)
    if is_xml(data):
        return _parse_xml(data)
    text = decode_text(data)
    if not text.strip():
        return []
    if is_unipen(text):
        return read_unipen(text, path)
    return read_svc(text) if is_svc(text) else read_table(text)


def _parse_xml(data: bytes) -> list[Sample]:
    root = parse_xml(data)
    if root.tag == "xournal":
        return read_xournal(root)
    if root.find(".//StrokeSet") is not None:
        return read_iam(root)
    samples = [sample for ink in root.iter() if local_name(ink) == "ink" for sample in read_inkml(ink)]
    if not samples and local_name(root) == "svg":
        raise InkShieldError(NO_MOVEMENT)
    return samples


def write_ink(path: str | os.PathLike[str], samples: Sequence[Sample]) -> None:
    """Writes InkML that `read_ink` gives back point for point. An existing file is never replaced."""
    path = Path(path)
    with writing_to(path):
        if path.exists() and path.stat().st_size:
            raise DocumentError(path, "this exists, and may be someone's only ink; choose another name")
        with atomic_write(path) as file:
            file.write(inkml_bytes(samples))
