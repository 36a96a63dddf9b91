"""The paper's protocol, set up once: writers, their references, both generators and the judges."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from inkshield.checking.sharing import recompressed, shrunk_by_a_chat_app
from inkshield.lab.data.protocol import GALLERY, REFERENCES, like_the_test_words, read_texts, read_writers
from inkshield.lab.data.sheets import Sheet
from inkshield.lab.data.words import by_writer, read_split
from inkshield.lab.metrics.forgery import Images, Panel, assign_texts, forge
from inkshield.lab.models.held_out import load_forger, load_judges
from inkshield.lab.options import BenchOptions
from inkshield.mimicry.embedded import load_generator
from inkshield.protection.protector import Protector
from inkshield.protection.settings import Settings

CANDIDATES = 161
EMBEDDED, HELD_OUT = "embedded", "held-out"
PAPERS_JUDGES = slice(2)
TREATMENTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as saved": lambda grey: grey,
    "cropped loosely": lambda grey: np.pad(grey, ((2, 1), (3, 2)), mode="edge"),
    "JPEG 75": recompressed,
    "halved, JPEG 75": shrunk_by_a_chat_app,
}

Method = Callable[[Sheet], np.ndarray]  # a sheet to its protected image


class PaperProtocol:
    def __init__(self, setup: BenchOptions, references: int = REFERENCES) -> None:
        self.setup, self.writers = setup, read_writers(setup.data, setup.val)
        self.everyone = range(len(self.writers))
        self.generators = {
            EMBEDDED: load_generator(setup.device, setup.weights),
            HELD_OUT: load_forger(setup),
        }
        self.texts = assign_texts(read_texts(setup.data), len(self.writers), setup.texts)
        self.galleries = [[word.image for word in writer.gallery] for writer in self.writers]
        self.panel = Panel(load_judges(setup), self.galleries + (self._bystanders() if setup.val else []))
        self._references = references
        self._clean: dict[tuple[object, ...], np.ndarray] = {}

    def _bystanders(self) -> list[Images]:
        """Training writers make the few validation writers as hard to pick out as the test writers are."""
        words, rng = read_split(self.setup.data, "train"), np.random.default_rng(0)
        groups = [own for own in by_writer(words).values() if len(own) >= GALLERY]
        picked = rng.permutation(len(groups))[: CANDIDATES - len(self.writers)]
        return [
            [like_the_test_words(words[i]).image for i in rng.permutation(groups[n])[:GALLERY]]
            for n in picked
        ]

    @cached_property
    def sheets(self) -> list[Sheet]:
        return [Sheet.of(writer.references[: self._references]) for writer in self.writers]

    def optimising(self, settings: Settings) -> Method:
        device, weights = self.setup.device, self.setup.weights
        return lambda sheet: (
            Protector(settings, device, weights=weights).protect(sheet.page, sheet.analysis).look
        )

    def forged(
        self, generator: str, images: Sequence[np.ndarray], hands: Sequence[int], treatment: str = "as saved"
    ) -> list[Images]:
        """The embedded generator gets a writer's first reference, and the held-out generator all of them."""
        count = 1 if generator == EMBEDDED else self._references
        references = [
            [TREATMENTS[treatment](word) for word in self.sheets[hand].cut(image)[:count]]
            for hand, image in zip(hands, images, strict=True)
        ]
        return forge(self.generators[generator], references, [self.texts[hand] for hand in hands])

    def ranks(
        self, generator: str, images: Sequence[np.ndarray], hands: Sequence[int], treatment: str = "as saved"
    ) -> np.ndarray:
        return self.panel.ranks(self.forged(generator, images, hands, treatment), hands)

    def clean_ranks(self, generator: str, hands: Sequence[int], treatment: str = "as saved") -> np.ndarray:
        """Like is compared with like: the same writers, texts, noise and treatment."""
        if (key := (generator, treatment, *hands)) not in self._clean:
            self._clean[key] = self.ranks(
                generator, [self.sheets[h].page.look for h in hands], hands, treatment
            )
        return self._clean[key]
