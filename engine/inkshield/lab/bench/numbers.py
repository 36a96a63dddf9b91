"""Does a disguised number still read as it did?"""

from __future__ import annotations

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.lab.bench.tables import markdown
from inkshield.lab.data.pens import Ink, read_groups
from inkshield.lab.data.sheets import Sheet
from inkshield.lab.data.traced import drawn_ink
from inkshield.lab.data.words import Word
from inkshield.lab.metrics.quality import Transcriber, can_read, error_rate, error_rise
from inkshield.lab.options import BenchOptions
from inkshield.mimicry.encoder import WORD_HEIGHT
from inkshield.protection.protector import Protector
from inkshield.protection.settings import STRENGTHS

NUMBERS, DIGITS = 3, 4  # of each writer, on one line; and in each


def _number(inks: list[Ink], rng: np.random.Generator) -> Word:
    digits = [inks[index] for index in rng.choice(len(inks), DIGITS)]
    ink = np.hstack([np.pad(drawn_ink(own, WORD_HEIGHT, 3), ((0, 0), (3, 3))) for own in digits])
    return Word("", "", "", "".join(own.text for own in digits), WORD_HEIGHT, 255 - ink // 5 * 4)


def bench_numbers(setup: BenchOptions) -> str:
    if not can_read():
        raise InkShieldError('Reading needs TrOCR. In the checkout, run: pip install -e ".[ocr]"')
    rng, reader = np.random.default_rng(0), Transcriber(setup.device)
    groups = read_groups(setup.data, "val" if setup.val else "test", ("digilets",))
    writers = (
        [ink for ink in own if ink.text.isdigit()] for group in groups for own in group.writers.values()
    )
    sheets = [Sheet.of([_number(inks, rng) for _ in range(NUMBERS)]) for inks in writers]

    def errors(pages: list[np.ndarray]) -> np.ndarray:
        lines = [
            [page[word.layer.box.window] for word in sheet.analysis.words]
            for sheet, page in zip(sheets, pages, strict=True)
        ]
        return reader.errors(lines, [sheet.texts for sheet in sheets])

    clean = errors([sheet.page.look for sheet in sheets])
    rows = [{"method": "originals", "misread digits": error_rate(clean)}]
    for name in setup.strengths or ("balanced", "strong"):
        protectors = (Protector(STRENGTHS[name], setup.device, weights=setup.weights) for _ in sheets)
        copies = [
            own.protect(sheet.page, sheet.analysis).look
            for own, sheet in zip(protectors, sheets, strict=True)
        ]
        rows.append({"method": name, "misread digits": error_rise(clean, errors(copies))})
    return markdown(f"Of {clean[:, 1].sum()} digits by {len(sheets)} writers, % and added points", rows)
