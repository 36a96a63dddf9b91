"""A picture of what both generators write before and after protection, for the first CSAFE test writers."""

from __future__ import annotations

import cv2
import numpy as np

from inkshield.files import atomic_write, user_folder
from inkshield.lab.data.protocol import divide
from inkshield.lab.data.sheets import Sheet
from inkshield.lab.data.words import read_words
from inkshield.lab.metrics.forgery import Images, forge
from inkshield.lab.models.held_out import load_forger
from inkshield.lab.options import BenchOptions
from inkshield.mimicry.crops import padded_to
from inkshield.mimicry.embedded import load_generator
from inkshield.protection.protector import Protector
from inkshield.protection.settings import DEFAULT_STRENGTH, STRENGTHS

WRITERS = 5
TEXTS = ["planets", "lotus"]
HEADINGS = ("", "first reference", "embedded generator", "held-out generator")


def _caption(text: str) -> np.ndarray:
    return cv2.putText(
        np.full((64, 11 * len(text) + 4), 255, np.uint8),
        text,
        (2, 40),
        cv2.FONT_HERSHEY_SIMPLEX,
        0.6,
        (70,),
        1,
        cv2.LINE_AA,
    )


def _table(rows: list[list[Images]]) -> np.ndarray:
    cells = [
        [np.hstack([np.pad(w, ((4, 4), (0, 24)), constant_values=255) for w in own]) for own in row]
        for row in rows
    ]
    widths = np.max([[cell.shape[1] for cell in row] for row in cells], 0) + 16
    return np.block(
        [[padded_to(cell, width) for cell, width in zip(row, widths, strict=True)] for row in cells]
    )


def bench_samples(setup: BenchOptions) -> str:
    writers = divide([word for word in read_words(setup.data, "csafe") if word.split == "test"])[:WRITERS]
    generator, forger = load_generator(setup.device, setup.weights), load_forger(setup)
    rows = [[[_caption(heading)] for heading in HEADINGS]]
    for sheet in (Sheet.of(writer.references) for writer in writers):
        protector = Protector(STRENGTHS[DEFAULT_STRENGTH], setup.device, weights=setup.weights)
        copy = protector.protect(sheet.page, sheet.analysis)
        for name, words in (("clean", sheet.cut()), ("protected", sheet.cut(copy.look))):
            written = forge(generator, [words[:1]], [TEXTS]) + forge(forger, [words], [TEXTS])
            rows.append([[_caption(name)], words[:1], *written])
    with atomic_write(target := user_folder("cache") / "mimicry.png") as file:
        file.write(cv2.imencode(".png", _table(rows))[1].tobytes())
    return f"The samples are in {target}"
