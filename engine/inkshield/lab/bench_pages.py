"""Whole pages, protected as a user would and cropped as a forger would, against the held-out generator."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from inkshield.checking.check import LayoutCheck
from inkshield.lab.forgery import Panel, dealt, forge, with_interval
from inkshield.lab.held_out import load_forger, load_judges
from inkshield.lab.pages import KnownPage, composed_pages, scanned_pages
from inkshield.lab.protocol import REFERENCES, Writer, divide, read_texts
from inkshield.lab.tables import Bench, markdown, percent
from inkshield.lab.treatments import PEN_BLIND, TREATMENTS
from inkshield.lab.trial_ground import PAPERS_JUDGES
from inkshield.lab.words import read_words
from inkshield.mimicry.embedded import CHECKER, load_reader
from inkshield.protection.layout import find_layout
from inkshield.protection.optimise import Optimiser
from inkshield.protection.settings import DEFAULT_STRENGTH, settings_for

DRAWS = 16  # of five words from a page
TEXTS = 3  # from each draw
SHARING = ("as saved", "JPEG 75", "halved", *PEN_BLIND)


class PageForger:
    """Cuts words out by boxes that the product never sees, each time with other margins."""

    def __init__(self, setup: Bench, pages: Sequence[KnownPage], writers: list[Writer]) -> None:
        # A writer's gallery comes from the same page, so its words are no references.
        galleries = {own.gallery[0].writer: {word.text for word in own.gallery} for own in writers}
        judges = dict(list(load_judges(setup).items())[PAPERS_JUDGES])
        self.panel = Panel(judges, [[word.image for word in own.gallery] for own in writers])
        self._generator, self._truth = (
            load_forger(setup),
            [list(galleries).index(page.writer) for page in pages],
        )
        self._texts = dealt(read_texts(setup.data), len(pages) * DRAWS, TEXTS)
        rng, self._windows = np.random.default_rng(0), []
        for index, page in enumerate(pages):
            words = zip(page.boxes, page.texts, strict=True)
            long = [box for box, text in words if len(text) > 3 and text not in galleries[page.writer]]
            for _ in range(DRAWS):
                boxes = [long[n] for n in rng.choice(len(long), REFERENCES, replace=False)]
                grown = [box.grown(*rng.integers(0, 1 + box.height // 12, 2).tolist()) for box in boxes]
                self._windows.append((index, [box.window for box in grown]))

    def ranks(self, greys: Sequence[np.ndarray], treatment: str) -> np.ndarray:
        """(judges, pages, words)."""
        # Sharing happens to the page, and the rest to the word.
        treatments = TREATMENTS[treatment], TREATMENTS["as saved"]
        to_page, to_word = reversed(treatments) if treatment in PEN_BLIND else treatments
        greys = [to_page(grey) for grey in greys]
        references = [[to_word(greys[index][window]) for window in own] for index, own in self._windows]
        found = self.panel.after(treatment).ranks(
            forge(self._generator, references, self._texts), np.repeat(self._truth, DRAWS).tolist()
        )
        return found.reshape(len(found), len(greys), -1)


def bench_pages(setup: Bench) -> str:
    words = read_words(setup.data, "csafe")
    pages = composed_pages([w for w in words if w.split == "val"]) if setup.val else scanned_pages(setup.data)
    forger = PageForger(setup, pages, divide(words))
    panel = forger.panel
    layouts = [find_layout(known.page) for known in pages]
    checker = load_reader(CHECKER, setup.device, setup.weights)
    checks = [
        LayoutCheck(checker, k.page, own, 0, lambda: None) for k, own in zip(pages, layouts, strict=True)
    ]

    def shared(greys: list[np.ndarray]) -> dict[str, np.ndarray]:
        return {name: forger.ranks(greys, name) for name in SHARING}

    before = shared([known.page.look for known in pages])
    rows = [{"method": "clean: Top-5 %"} | {name: percent((own <= 5).mean()) for name, own in before.items()}]
    kept = []  # for each page and strength: the share of words still found, in the app and by the forger
    for strength in setup.strengths or [DEFAULT_STRENGTH]:
        setup.log(f"measuring {strength}")
        optimiser = Optimiser(settings_for(strength), setup.device, weights=setup.weights)
        copies = [optimiser.protect(known.page, layout) for known, layout in zip(pages, layouts, strict=True)]
        after = shared([copy.look for copy in copies])
        found = [check.report(copy).found for check, copy in zip(checks, copies, strict=True)]
        hits = [(own["binarised"] <= 5).mean((0, 2)) for own in (before, after)]
        kept += [(f.after / max(1, f.before), b / max(a, 0.01)) for f, a, b in zip(found, *hits, strict=True)]
        cells = {name: with_interval(panel.removed(before[name], after[name])) for name in SHARING}
        in_app = 1 - sum(f.after for f in found) / max(1, sum(f.before for f in found))
        rows.append({"method": strength} | cells | {"in-app": f"{100 * in_app:z.0f}"})
    title = (
        f"Top-5 removed, %, among {panel.size} writers; {len(pages)} pages, {DRAWS * TEXTS} words from each"
    )
    agreement = f"{np.corrcoef(kept, rowvar=False)[0, 1]:.2f} over {len(kept)} copies"
    return f"{markdown(title, rows)}\n\nIn-app and binarised shares correlate at {agreement}."
