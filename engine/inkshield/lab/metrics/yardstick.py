"""How much of a hand is left on a page for a forger, judged by traced words alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inkshield.checking.sharing import shrunk_by_a_chat_app
from inkshield.documents.page import to_grey
from inkshield.files import user_folder
from inkshield.lab.data.pages import KnownPage
from inkshield.lab.data.protocol import read_texts
from inkshield.lab.data.traced import traced_words
from inkshield.lab.metrics.forgery import assign_texts, forge
from inkshield.lab.metrics.retrieval import ranks
from inkshield.lab.models.held_out import find_weights, load_forger
from inkshield.lab.options import BenchOptions
from inkshield.mimicry.crops import to_height
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.mimicry.tracing import darkness, hand_styles, trace
from inkshield.protection.disguise.proportions import measure

CANDIDATES = 100
GALLERY = 30  # words a candidate
TOGETHER = 5  # words that a forger takes at once
DRAWS = 40  # of those, from a page
GENERATED = 10  # of the draws go to the generator, which writes two words from each
MARGIN = 0.08  # word heights around a box
COPY, GENERATOR, SHRUNK, UPRIGHT = "the copy", "the generator", "halved, JPEG 75", "set upright"
INFORMED, INFORMED_FIVE, INFORMED_PAGE = "informed, a word", "informed, five", "informed, the page"


def traced(word: np.ndarray) -> np.ndarray:
    return trace(darkness(to_height(word)))


def upright(words: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each trace with its own slant taken out."""
    return [own @ np.array([(1, 0), (measure([own]).slant, 1)], np.float32) for own in words]


def cut_words(known: KnownPage, picture: np.ndarray) -> list[np.ndarray]:
    """Grey crops, by boxes that the product never sees."""
    grey = to_grey(picture)
    return [grey[box.grown(*[round(MARGIN * box.height)] * 2).window] for box in known.boxes]


@dataclass
class Yardstick:
    """Ranks a page's writer among 100 unseen ones. A gallery never holds a word that is judged.

    A photo's writer is known by their other pages. If a writer has only one, its texts are halved.
    """

    setup: BenchOptions
    pages: Sequence[KnownPage]

    def __post_init__(self) -> None:
        words = traced_words(self.setup.data, "val" if self.setup.val else "test", user_folder("cache"))
        # The pages' own writers, then those of the same data sets, who are the hardest to tell from them.
        own_sets = set(words.sets[np.isin(words.writers, [page.writer for page in self.pages])])
        order = np.lexsort(
            (words.writers, words.sets == "copiste-lines", ~np.isin(words.sets, list(own_sets)))
        )
        self._writers = list(dict.fromkeys([*(p.writer for p in self.pages), *words.writers[order]]))[
            :CANDIDATES
        ]
        rng, self._galleries, self._judged = np.random.default_rng(0), [], {}
        for writer in self._writers:
            own = np.flatnonzero(words.writers == writer)
            for page in (page for page in self.pages if page.writer == writer):
                texts = sorted({text for text in page.texts if len(text) > 2})
                if page.exercise and len(set(words.pages[own])) > 1:
                    own = own[~np.char.startswith(words.pages[own], page.exercise)]
                else:
                    texts = texts[::2]
                    own = own[~np.isin(words.texts[own], texts)]
                self._judged[page] = [
                    n
                    for n, (box, text) in enumerate(zip(page.boxes, page.texts, strict=True))
                    if text in texts and box.width > box.height
                ]
            self._galleries.append(
                [words.traces[n].astype(np.float32) for n in rng.permutation(own)[:GALLERY]]
            )
        self._judges = {
            name: StyleEncoder.load(find_weights(self.setup.weights, name)).to(self.setup.device)
            for name in ("judge", "informed")
        }
        self._draws = {
            page: [rng.permutation(len(own))[:TOGETHER] for _ in range(DRAWS)]
            for page, own in self._judged.items()
        }

    @property
    def chance(self) -> float:
        return 5 / len(self._writers)

    @cached_property
    def _centroids(self) -> dict[str, np.ndarray]:
        def centroids(judge: str, galleries: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
            return np.stack([hand_styles(self._judges[judge], own).mean(0) for own in galleries])

        return {
            COPY: centroids("judge", self._galleries),
            UPRIGHT: centroids("judge", [upright(own) for own in self._galleries]),
            INFORMED: centroids("informed", self._galleries),
        }

    def found(self, known: KnownPage, picture: np.ndarray, generate: bool = True) -> dict[str, float]:
        """For each forger, the share of tries that have the page's writer in the Top-5."""

        def words_of(picture: np.ndarray) -> list[np.ndarray]:
            words = cut_words(known, picture)
            return [words[n] for n in self._judged[known]]

        def share(styles: np.ndarray, gallery: str = COPY) -> float:
            truth = np.full(len(styles), self._writers.index(known.writer))
            return float(np.mean(ranks(styles, self._centroids[gallery], truth) <= 5))

        words, judge = words_of(picture), self._judges["judge"]
        traces = [traced(word) for word in words]
        informed = hand_styles(self._judges["informed"], traces)
        shares = {
            COPY: share(hand_styles(judge, traces)),
            SHRUNK: share(
                hand_styles(judge, [traced(own) for own in words_of(shrunk_by_a_chat_app(picture))])
            ),
            UPRIGHT: share(hand_styles(judge, upright(traces)), UPRIGHT),
            INFORMED: share(informed, INFORMED),
            INFORMED_FIVE: share(np.stack([informed[draw].mean(0) for draw in self._draws[known]]), INFORMED),
            INFORMED_PAGE: share(informed.mean(0, keepdims=True), INFORMED),
        }
        if generate:
            references = [[_cleaned(words[n]) for n in draw] for draw in self._draws[known][:GENERATED]]
            written = forge(
                load_forger(self.setup), references, assign_texts(read_texts(self.setup.data), GENERATED, 2)
            )
            shares[GENERATOR] = share(hand_styles(judge, [traced(word) for own in written for word in own]))
        return shares


def _cleaned(word: np.ndarray) -> np.ndarray:
    """As a careful forger would hand it over: without its rules, on white, and at a usual contrast."""
    ink = darkness(to_height(word))
    return (255 - ink * (185 / max(10, np.percentile(ink, 98)))).clip(0, 255).astype(np.uint8)
