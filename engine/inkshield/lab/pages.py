"""Pages of known writers, with the boxes by which a forger would crop them."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inkshield.documents import Page, open_document
from inkshield.lab.words import Word, by_writer
from inkshield.mimicry.crops import to_height
from inkshield.protection.words import Box

PAGE_WIDTH = 2400
GAP = 70


@dataclass(frozen=True)
class KnownPage:
    writer: str
    page: Page
    boxes: list[Box]
    texts: list[str]
    path: Path = Path()  # of a scan


def scanned_pages(data: Path) -> list[KnownPage]:
    with (data / "pages" / "word-boxes.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    pages = []
    for name in sorted({row["file"] for row in rows}):
        own = [row for row in rows if row["file"] == name]
        boxes = [Box(*(int(row[side]) for side in Box._fields)) for row in own]
        with open_document(data / "pages" / name) as document:
            pages.append(
                KnownPage(
                    own[0]["writer"], document.page(0), boxes, [row["text"] for row in own], document.path
                )
            )
    return pages


def composed_pages(words: list[Word], count: int = 24) -> list[KnownPage]:
    """For writers with no scanned page: some of their words, laid out again at the size of the scan."""
    rng = np.random.default_rng(0)
    return [
        compose([words[index] for index in rng.permutation(indices)[:count]])
        for indices in by_writer(words).values()
    ]


def compose(words: list[Word], width: int = PAGE_WIDTH) -> KnownPage:
    images = [to_height(word.image, word.scan_height)[:, : width - 2 * GAP] for word in words]
    line = max(len(image) for image in images) + GAP // 2
    boxes, x, y = [], GAP, GAP
    for image in images:
        if x + image.shape[1] > width - GAP:
            x, y = GAP, y + line
        boxes.append(Box(x, y, image.shape[1], image.shape[0]))
        x += image.shape[1] + GAP
    pixels = np.full((y + line + GAP, width), 255, np.uint8)
    for box, image in zip(boxes, images, strict=True):
        pixels[box.window] = image
    return KnownPage(words[0].writer, Page(pixels), boxes, [word.text for word in words])
