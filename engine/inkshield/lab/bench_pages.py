"""How much writer retrieval protection removes from whole CSAFE pages, for an encoder that took no part."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from inkshield.lab.pages import KnownPage, composed_pages, scanned_pages
from inkshield.lab.retrieval import GALLERY_SIZE, ranks, suppression
from inkshield.lab.tables import Bench, markdown, percent
from inkshield.lab.words import Word, by_writer, read_words
from inkshield.mimicry.crops import embed
from inkshield.mimicry.embedded import CHECKER, load_reader
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.protection.layout import find_layout
from inkshield.protection.optimise import Optimiser
from inkshield.protection.settings import settings_for
from inkshield.protection.sharing import halved, recompressed

DRAWS = 10
SHARING: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as saved": lambda grey: grey,
    "JPEG 75": recompressed,
    "halved": halved,
}


class Judge:
    """Ranks a page's words among all writers, by galleries of clean words.

    Most writers copied one text once. So each draw queries half of the page's vocabulary, and keeps
    those spellings out of every gallery.
    """

    def __init__(self, encoder: StyleEncoder, words: list[Word], pages: Sequence[KnownPage]) -> None:
        self._encoder, self._pages = encoder, pages
        styles = embed(encoder, [word.image for word in words])
        writers = by_writer(words)
        self.chance = 5 / len(writers)
        self._truth = [list(writers).index(page.writer) for page in pages]
        rng = np.random.default_rng(0)

        def draws(page: KnownPage) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for _ in range(DRAWS // 2):
                vocabulary = rng.permutation(sorted(set(page.texts)))
                for asked in (set(vocabulary[::2]), set(vocabulary[1::2])):
                    allowed = ([i for i in own if words[i].text not in asked] for own in writers.values())
                    galleries = [styles[rng.permutation(own)[:GALLERY_SIZE]].mean(0) for own in allowed]
                    yield np.array([text in asked for text in page.texts]), np.stack(galleries)

        self._draws = [list(draws(page)) for page in pages]

    def top5(self, greys: Sequence[np.ndarray]) -> np.ndarray:
        """Each page's share of words whose writer is in the first five."""
        shares = []
        for grey, page, draws, truth in zip(greys, self._pages, self._draws, self._truth, strict=True):
            styles = embed(self._encoder, [grey[box.window] for box in page.boxes])
            found = [
                ranks(styles[asked], galleries, np.full(asked.sum(), truth)) <= 5
                for asked, galleries in draws
            ]
            shares.append(np.concatenate(found).mean())
        return np.array(shares)


def noise_like(clean: np.ndarray, protected: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The control: every pixel changes by as much as protection changed it, up or down at random."""
    change = protected.astype(np.int16) - clean
    flipped = clean + change * rng.choice(np.array([-1, 1], np.int16), clean.shape)
    return np.where((flipped < 0) | (flipped > 255), protected, flipped).astype(np.uint8)


def bench_pages(setup: Bench) -> str:
    words = read_words(setup.data, "csafe")
    pages = composed_pages([w for w in words if w.split == "val"]) if setup.val else scanned_pages(setup.data)
    judge = Judge(load_reader(CHECKER, setup.device, setup.weights).encoder, words, pages)
    clean = [known.page.look for known in pages]
    layouts = [find_layout(known.page) for known in pages]
    before = {name: judge.top5([share(grey) for grey in clean]) for name, share in SHARING.items()}
    rng = np.random.default_rng(0)
    resamples = rng.integers(len(pages), size=(2000, len(pages)))

    def row(method: str, greys: list[np.ndarray]) -> dict[str, str]:
        cells = {"method": method}
        for name, share in SHARING.items():
            after = judge.top5([share(grey) for grey in greys])
            removed = suppression(before[name].mean(), after.mean(), judge.chance)
            spread = suppression(before[name][resamples].mean(1), after[resamples].mean(1), judge.chance)
            low, high = 100 * np.quantile(spread, [0.025, 0.975])
            cells[name] = f"{percent(after.mean())}; removed {100 * removed:.0f} ({low:.0f} to {high:.0f})"
        return cells

    rows = [{"method": "clean"} | {name: percent(shares.mean()) for name, shares in before.items()}]
    for strength in setup.strengths:
        optimiser = Optimiser(settings_for(strength), setup.device, weights=setup.weights)
        protected = [
            optimiser.protect(known.page, layout).look for known, layout in zip(pages, layouts, strict=True)
        ]
        noisy = [noise_like(*pair, rng) for pair in zip(clean, protected, strict=True)]
        rows += [row(strength, protected), row(f"noise the size of {strength}", noisy)]
    count = sum(len(known.boxes) for known in pages)
    return markdown(
        f"Top-5 % among {len(by_writer(words))} writers; {count} words on {len(pages)} pages", rows
    )
