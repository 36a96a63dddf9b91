"""Is all the handwriting found, nothing else touched, and no ghost left?"""

from __future__ import annotations

from dataclasses import dataclass, field
from statistics import fmean
from timeit import repeat

import cv2
import numpy as np

from inkshield.analysis import Box, PageAnalysis, analyse
from inkshield.documents import open_document
from inkshield.documents.page import Page, to_grey
from inkshield.lab.bench.tables import markdown, percent
from inkshield.lab.data.composed import INK, MARKS, Composer
from inkshield.lab.data.pages import known_photos
from inkshield.lab.options import BenchOptions
from inkshield.mimicry.tracing import darkness
from inkshield.protection.disguise.movement import Movement
from inkshield.protection.disguise.proportions import Proportions
from inkshield.protection.disguise.render import lay_back, outlines_of
from inkshield.protection.protector import Protector
from inkshield.protection.settings import DEFAULT_STRENGTH, STRENGTHS

COMPOSED = 60
COMPOSED_SIDE = 512
LARGE_PHOTO = (4000, 3000)
MOST_OF_A_WORD = 0.75  # of its strokes' pixels. A real box also holds bits of drawings and of other words
VISIBLE = 16  # levels of 255


@dataclass
class Tally:
    found: list[bool] = field(default_factory=list)  # a word
    counted: list[bool] = field(default_factory=list)  # a page
    unsure: list[bool] = field(default_factory=list)
    marks: np.ndarray = field(default_factory=lambda: np.zeros(2))  # pixels altered, and all
    put_back: np.ndarray = field(default_factory=lambda: np.zeros(2))
    ghosts: list[float] = field(default_factory=list)

    def add(
        self, page: Page, setup: BenchOptions, words: list[tuple[Box, np.ndarray]], marks: np.ndarray
    ) -> None:
        """`words` are boxes with their strokes, and `marks` the other marks, as booleans."""
        analysis = analyse(page)
        lifted = np.zeros(marks.shape, bool)
        for word in analysis.having("protect"):
            lifted[word.layer.box.window] |= word.layer.lifted
        self.found += [
            lifted[box.window][strokes].mean() >= MOST_OF_A_WORD for box, strokes in words if strokes.any()
        ]
        self.counted.append(abs(len(analysis.words) - len(words)) <= len(words) / 4)
        self.unsure.append(bool(analysis.having("unsure")))
        copy = Protector(STRENGTHS[DEFAULT_STRENGTH], setup.device, weights=setup.weights).protect(
            page, analysis
        )
        self.marks += np.atleast_3d(copy.pixels != page.pixels)[marks].any(1).sum(), marks.sum()
        if lifted.any():
            self.put_back += (
                (
                    cv2.absdiff(to_grey(unmoved(page, analysis).look), to_grey(page.look))[lifted] > VISIBLE
                ).sum(),
                lifted.sum(),
            )
            self.ghosts.append(ghost(page, analysis))

    def row(self, name: str) -> dict[str, str]:
        return {
            "pages": name,
            "words": str(len(self.found)),
            "protected %": percent(fmean(self.found)),
            "other marks altered %": percent(self.marks[0] / max(1, self.marks[1])),
            "count within a quarter": f"{sum(self.counted)} of {len(self.counted)}",
            "with unsure areas": str(sum(self.unsure)),
            "put back, visibly off %": f"{100 * self.put_back[0] / self.put_back[1]:.2f}",
            "ghost, % of the ink": percent(np.median(self.ghosts)),
        }


def unmoved(page: Page, analysis: PageAnalysis) -> Page:
    """The ink lifted off and put back where it was."""
    outlines = outlines_of(analysis.having("protect"), analysis.words)
    return lay_back(page, analysis, [Movement(own, Proportions()) for own in outlines])[0]


def ghost(page: Page, analysis: PageAnalysis) -> float:
    """How far the strokes' places still differ from the paper around them, as a share of how far they did."""
    strokes = analysis.ink() > 127
    near, far = (cv2.dilate(strokes.view(np.uint8), np.ones((side, side))) > 0 for side in (13, 25))
    greys = (to_grey(own.look) for own in (page, analysis.emptied(page)))
    before, after = (abs(grey[strokes].mean() - grey[far & ~near].mean()) for grey in greys)
    return float(after / before)


def _photo_truth(page: Page, boxes: list[Box]) -> tuple[list[tuple[Box, np.ndarray]], np.ndarray]:
    """Strokes and other marks by darkness alone, which owes nothing to the finder."""
    grey, words = to_grey(page.look), []
    height = round(np.median([min(box[2:]) for box in boxes]))
    marks = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((height // 2 | 1,) * 2)) > 30
    for box in boxes:
        ink = darkness(grey[box.window]) if box.width > box.height else darkness(grey[box.window].T.copy()).T
        words.append((box, ink > 0.55 * np.percentile(ink, 96)))
        marks[box.grown(height // 10, height // 10).window] = False
    return words, marks


def bench_finding(setup: BenchOptions) -> str:
    split, photos, composed = "val" if setup.val else "test", Tally(), Tally()
    real = known_photos(setup.data, split)
    for known in real:
        photos.add(known.page, setup, *_photo_truth(known.page, known.boxes))
    composer, rng, blank = Composer(setup.data, split), np.random.default_rng(1), []
    for _ in range(COMPOSED):
        example = composer.composed(rng, COMPOSED_SIDE, tilt=0)
        ink, page = example.truth[..., INK] > 200, Page(example.picture)
        if not example.truth[..., INK].any():
            blank.append(not analyse(page).words)
            continue
        words = [(box, ink[box.window]) for box in example.boxes if ink[box.window].sum() > box.area / 50]
        beside = cv2.dilate(example.truth[..., INK], np.ones((3, 3))) > 0
        composed.add(page, setup, words, (example.truth[..., MARKS] > 127) & ~beside)
    with open_document(setup.data / "pages" / "negative_printed_receipt.png") as document:
        receipt = len(analyse(document.page(0)).words)
    large = Page(cv2.resize(real[0].page.look, LARGE_PHOTO))
    return (
        f"{markdown('Finding the handwriting', [photos.row('photos'), composed.row('composed')])}\n\n"
        f"No words on {sum(blank)} of {len(blank)} composed pages without handwriting; "
        f"{receipt} on the receipt. "
        f"A 12-megapixel photo takes {min(repeat(lambda: analyse(large), number=1, repeat=2)):.1f} s."
    )
