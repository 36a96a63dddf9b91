"""The scanned-word data sets."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pyarrow.parquet as pq

from inkshield.errors import InkShieldError

# CSAFE has no validation split, so the last of its training writers become one.
CSAFE_VAL_WRITERS = 12


@dataclass(frozen=True)
class Word:
    writer: str
    split: str
    page: str
    text: str
    scan_height: int
    image: np.ndarray  # 8-bit grey, at most 64 px high


def read_words(data: Path, name: str, split: str | None = None) -> list[Word]:
    """One data set from the `words` folder under `data`, such as `csafe`, or only one split of it."""
    path = data / "words" / f"{name}.parquet"
    if not path.is_file():
        raise InkShieldError(f"{path} is missing. --data names the folder that holds words/ and pages/.")
    rows = pq.read_table(path).to_pylist()
    held_out = []
    if name == "csafe":
        held_out = sorted({row["writer"] for row in rows if row["split"] == "train"})[-CSAFE_VAL_WRITERS:]
    rows = [{**row, "split": "val"} if row["writer"] in held_out else row for row in rows]
    return [
        Word(
            row["writer"],
            row["split"],
            row["page"],
            row["text"],
            row["scan_height"],
            np.asarray(cv2.imdecode(np.frombuffer(row["image"], np.uint8), cv2.IMREAD_GRAYSCALE)),
        )
        for row in rows
        if split in (None, row["split"])
    ]


def read_split(data: Path, split: str) -> list[Word]:
    """The `train` or `val` words of both data sets."""
    return [word for name in ("iam-train", "csafe") for word in read_words(data, name, split)]


def by_writer(words: list[Word]) -> dict[str, list[int]]:
    """Each writer's indices into `words`."""
    groups = defaultdict(list)
    for index, word in enumerate(words):
        groups[word.writer].append(index)
    return dict(sorted(groups.items()))
