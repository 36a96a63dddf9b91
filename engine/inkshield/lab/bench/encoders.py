"""How well the encoders tell unseen writers apart from one word."""

from __future__ import annotations

import numpy as np

from inkshield.files import user_folder
from inkshield.lab.bench.tables import markdown, percent
from inkshield.lab.data.traced import TracedWords, traced_words
from inkshield.lab.data.words import read_words
from inkshield.lab.metrics.retrieval import ranks, word_ranks
from inkshield.lab.metrics.yardstick import CANDIDATES
from inkshield.lab.models.held_out import find_weights
from inkshield.lab.options import BenchOptions
from inkshield.mimicry.crops import embed
from inkshield.mimicry.embedded import CHECKER, HAND_ENCODERS, SURROGATE, load_reader
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.mimicry.tracing import hand_styles

DRAWS = 10
MOST_WORDS = 50  # a writer


def _rates(found: np.ndarray) -> str:
    return f"{percent((found <= 1).mean())} / {percent((found <= 5).mean())}"


def _some(writers: np.ndarray, count: int) -> np.ndarray:
    """Indices of the words of up to `count` writers."""
    rng = np.random.default_rng(0)
    chosen = rng.permutation(np.unique(writers))[:count]
    return np.concatenate([rng.permutation(np.flatnonzero(writers == own))[:MOST_WORDS] for own in chosen])


def _across_pages(words: TracedWords, styles: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Each word's rank, when its writer is known only by their other pages."""
    names, writers = np.unique(words.writers, return_inverse=True)
    centroids = np.stack([styles[writers == n].mean(0) for n in range(len(names))])
    found = []
    for writer, page in sorted(set(zip(writers, words.pages, strict=True))):
        on_page, known = (writers == writer) & (words.pages == page), centroids.copy()
        if (elsewhere := (writers == writer) & ~on_page).any():
            known[writer] = styles[elsewhere].mean(0)
            found.append(ranks(styles[on_page], np.vstack([known, others])[:CANDIDATES], writers[on_page]))
    return np.concatenate(found)


def bench_encoders(setup: BenchOptions) -> str:
    split, name = ("val", "iam-train") if setup.val else ("test", "iam-test")
    scans, everything = (
        read_words(setup.data, name, split),
        traced_words(setup.data, split, user_folder("cache")),
    )
    picked = _some(np.array([word.writer for word in scans]), CANDIDATES)
    iam, photos = (
        everything.where(everything.sets == name).where(picked),
        everything.where(everything.sets == "hdbpmn"),
    )
    photos = photos.where(_some(photos.writers, CANDIDATES))

    def same_page(styles: np.ndarray) -> str:
        return _rates(np.stack([word_ranks(iam.writers, styles, seed) for seed in range(DRAWS)]))

    rows = []
    for model in (*HAND_ENCODERS, CHECKER, "judge", "informed"):
        encoder = StyleEncoder.load(find_weights(setup.weights, model)).to(setup.device)
        styles = hand_styles(encoder, iam.traces)
        others = np.stack([styles[iam.writers == own].mean(0) for own in np.unique(iam.writers)])
        across = _across_pages(photos, hand_styles(encoder, photos.traces), others)
        rows.append(
            {
                "encoder": model,
                "reads": "traces",
                "IAM": same_page(styles),
                "photos, across pages": _rates(across),
            }
        )
    styles = embed(
        load_reader(SURROGATE, setup.device, setup.weights).encoder, [scans[n].image for n in picked]
    )
    rows.append({"encoder": SURROGATE, "reads": "grey words", "IAM": same_page(styles)})
    sizes = (f"{len(own.traces):,} words of {len(set(own.writers))}" for own in (iam, photos))
    return markdown("Top-1 / Top-5 %: {} IAM writers, and {} photo writers among them".format(*sizes), rows)
