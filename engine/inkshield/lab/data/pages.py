"""Pages of known writers, with the boxes by which a forger would crop them."""

from __future__ import annotations

import csv
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from inkshield.analysis import Box
from inkshield.documents import Page, open_document
from inkshield.lab.data.words import Word, by_writer, read_words
from inkshield.mimicry.crops import to_height

PAGE_WIDTH = 2400
GAP = 70
COMPOSED_WORDS = 60


@dataclass(frozen=True, eq=False)
class KnownPage:
    writer: str
    page: Page
    boxes: list[Box]
    texts: list[str]
    path: Path = Path()  # of a real page
    exercise: str = ""  # of a photo: the name that its words have among the writer's others


def _marked_pages(folder: Path, wanted: str = "") -> list[KnownPage]:
    """The pictures that the folder's `word-boxes.tsv` describes, with `wanted` in their names."""
    rows, pages = defaultdict(list), []
    with (folder / "word-boxes.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            rows[row.get("page") or row["file"]].append(row)
    for name in sorted(name for name in rows if wanted in name):
        boxes = [Box(*(int(row[side]) for side in Box._fields)) for row in rows[name]]
        with open_document(folder / name) as document:
            writer, texts = rows[name][0].get("writer", ""), [row["text"] for row in rows[name]]
            pages.append(KnownPage(writer, document.page(0), boxes, texts, document.path))
    return pages


def known_photos(data: Path, split: str) -> list[KnownPage]:
    """Their files are named `writer_split_exercise`."""
    pages = _marked_pages(data / "photos", f"_{split}_")
    return [
        replace(own, writer=own.path.stem.split("_")[0], exercise=own.path.stem.split("_")[2])
        for own in pages
    ]


def known_scans(data: Path, split: str) -> list[KnownPage]:
    """CSAFE pages. Only test writers have scans, so the others' words are laid out again at their size."""
    if split == "test":
        return _marked_pages(data / "pages")
    words = read_words(data, "csafe", split)
    return [
        compose([words[index] for index in indices[:COMPOSED_WORDS]]) for indices in by_writer(words).values()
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
