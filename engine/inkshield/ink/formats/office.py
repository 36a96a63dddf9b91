"""Word, PowerPoint and Excel documents: ZIP files that keep each piece of ink as InkML."""

from __future__ import annotations

import io
import re
import zipfile

from inkshield.errors import InkShieldError
from inkshield.ink.formats.decoding import parse_xml
from inkshield.ink.formats.inkml import read_inkml
from inkshield.ink.formats.limits import check_points, check_size
from inkshield.ink.sample import Sample

_INK_PART = re.compile(r"(word|ppt|xl)/ink/[^/]+\.xml", re.IGNORECASE)


def is_office(data: bytes) -> bool:
    return data.startswith(b"PK\3\4")


def read_office(data: bytes) -> list[Sample]:
    """A sample for each piece of ink, since each has coordinates of its own."""
    samples: list[Sample] = []
    points = 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if _INK_PART.fullmatch(part.filename)]
        if not parts:
            raise InkShieldError("it holds no ink that was drawn in Word, PowerPoint or Excel")
        if any(part.flag_bits & 1 for part in parts):
            raise InkShieldError("it is encrypted; save a copy without a password")
        check_size(sum(part.file_size for part in parts))
        for part in sorted(parts, key=lambda part: (len(part.filename), part.filename)):  # ink2 before ink10
            with archive.open(part) as file:
                xml = file.read(part.file_size)
            check_points(points := points + xml.count(b","))
            samples += read_inkml(parse_xml(xml), from_office=True)
    return samples
