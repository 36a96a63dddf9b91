"""Who writes what in the paper's protocol: galleries, references, and the evaluators' share of the words."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from inkshield.lab.data.words import Word, by_writer, read_split, read_words
from inkshield.mimicry.crops import to_height

GALLERY = 5
REFERENCES = 5
TEST_SCAN_HEIGHT = 0.55  # the IAM test words have about half the resolution of the others


@dataclass(frozen=True)
class Writer:
    """One writer's words, in parts that share none."""

    references: list[Word]  # a one-shot generator gets the first
    gallery: list[Word]
    train: list[Word]
    development: list[Word]
    queries: list[Word]


def divide(words: list[Word], seed: int = 0) -> list[Writer]:
    rng = np.random.default_rng(seed)
    writers = []
    for indices in by_writer(words).values():
        own = [words[index] for index in rng.permutation(indices)]
        gallery, rest = own[:GALLERY], own[GALLERY:]
        # A forger would pick real words, and not "of" or a number.
        chosen = sorted(
            range(len(rest)), key=lambda i: not (len(rest[i].text) > 3 and rest[i].text.isalpha())
        )
        references = [rest[i] for i in chosen[:REFERENCES]]
        rest = [rest[i] for i in sorted(chosen[REFERENCES:])]
        first, second = round(0.7 * len(rest)), round(0.8 * len(rest))
        writers.append(Writer(references, gallery, rest[:first], rest[first:second], rest[second:]))
    return writers


def like_the_test_words(word: Word) -> Word:
    return replace(
        word, image=to_height(word.image, int(np.clip(TEST_SCAN_HEIGHT * word.scan_height, 16, 64)))
    )


def read_writers(data: Path, val: bool, seed: int = 0) -> list[Writer]:
    words = [like_the_test_words(w) for w in read_split(data, "val")] if val else read_words(data, "iam-test")
    return divide(words, seed)


def read_texts(data: Path) -> list[str]:
    """The 80 out-of-vocabulary words."""
    return (data / "words" / "oov-words.txt").read_text(encoding="utf-8").split()
