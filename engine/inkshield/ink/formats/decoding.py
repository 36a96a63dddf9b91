"""From a file's bytes to text or an XML tree, within the limits."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from inkshield.errors import InkShieldError
from inkshield.ink.formats.limits import check_points

# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["'](?!utf-?16)([\w.-]+)""", re.IGNORECASE)


def is_xml(data: bytes) -> bool:
    return data[:200].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def parse_xml(data: bytes) -> Element:
    check_points(max(data.count(b","), data.count(b"<")))
    data = data.lstrip()
    declared = _DECLARED.match(data)  # the parser itself knows no multi-byte encoding but Unicode's
    return fromstring(data.decode(declared[1].decode()) if declared else data)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def decode_text(data: bytes) -> str:
    check_points(max(data.count(b"\n"), data.count(b"\r")))
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def check_one_writer(names: Iterable[str], advice: str) -> None:
    """Names that differ only in case, spacing or Unicode form are one writer's."""
    writers = {" ".join(unicodedata.normalize("NFKC", name).casefold().split()): name for name in names}
    writers.pop("", None)
    if len(writers) > 1:
        first, second, *_ = (name[:40] for name in writers.values())
        raise InkShieldError(
            f"it holds the ink of {len(writers)} writers, such as {first!r} and {second!r}; {advice}"
        )
