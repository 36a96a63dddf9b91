"""The invisible methods by the paper's own protocol: how much mimicry each removes, and how much it shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.lab.bench.baselines import ADAPTATIONS, BASELINE, CONTROLS, Adapted
from inkshield.lab.bench.paper_protocol import (
    EMBEDDED,
    HELD_OUT,
    PAPERS_JUDGES,
    TREATMENTS,
    Method,
    PaperProtocol,
)
from inkshield.lab.bench.tables import markdown
from inkshield.lab.metrics.forgery import Images, top_rates
from inkshield.lab.metrics.quality import Distances, Transcriber, can_read, error_rate
from inkshield.lab.metrics.retrieval import with_interval
from inkshield.lab.metrics.visibility import load_trunks, mean_lpips, pixel_measures
from inkshield.lab.options import BenchOptions
from inkshield.protection.settings import STRENGTHS

METHODS = (*CONTROLS, *ADAPTATIONS, "light", "paper")
# On a CPU, the slow methods protect one writer in this many.
SLOW_SHARES = dict.fromkeys([*CONTROLS, *ADAPTATIONS], 4) | {"paper": 8}
LINES_READ = 32  # of generated words, for each method

Row = dict[str, str]


class Measure(PaperProtocol):
    def __init__(self, setup: BenchOptions) -> None:
        super().__init__(setup)
        self._trunks = load_trunks(setup)
        # Reading is slow, and tuning doesn't use it.
        self._transcriber = Transcriber(setup.device) if can_read() and not setup.val else None
        self._distances = None if setup.val else Distances(self.galleries, setup.device)

    def method(self, name: str) -> Method:
        if name not in ADAPTATIONS:
            return CONTROLS.get(name) or self.optimising(STRENGTHS[name])
        shield = Adapted(BASELINE, self.setup.device, weights=self.setup.weights, objective=ADAPTATIONS[name])
        return lambda sheet: (
            replace(shield, texts=tuple(sheet.texts)).protect(sheet.page, sheet.analysis.words).look
        )

    def rows(self, name: str) -> tuple[Row, Row, Row]:
        """Retrieval, the share of it removed, and looks."""
        slow = name in SLOW_SHARES and self.setup.device.type == "cpu"
        hands = self.everyone[:: SLOW_SHARES[name] if slow else 1]
        method = (lambda sheet: sheet.page.look) if name == "clean" else self.method(name)
        images = [method(self.sheets[hand]) for hand in hands]
        forged = {generator: self.forged(generator, images, hands) for generator in self.generators}
        found = {generator: self.panel.ranks(words, hands) for generator, words in forged.items()}
        retrieval = {
            f"{generator}: {judge}": top_rates(own)
            for generator, ranks in found.items()
            for judge, own in zip(self.panel.judges, ranks, strict=True)
        }
        removed, looks = (
            ({}, {}) if name == "clean" else (self._removed(images, hands, found), self._looks(images, hands))
        )
        if self._transcriber and not slow:  # these can't be compared between sets of writers
            texts = [self.texts[hand][:4] for hand in hands[:LINES_READ]]
            lines = [own[:4] for own in forged[EMBEDDED][:LINES_READ]]
            looks["CER, generated"] = error_rate(self._transcriber.errors(lines, texts))
        if self._distances and not slow:
            looks |= self._distances.of(forged[EMBEDDED], hands)
        label = {"method": name, "writers": str(len(hands))}
        return label | retrieval, label | removed, label | looks

    def _removed(self, images: Images, hands: Sequence[int], found: dict[str, np.ndarray]) -> Row:
        def cell(generator: str, treatment: str = "as saved") -> str:
            after = (
                found[generator]
                if treatment == "as saved"
                else self.ranks(generator, images, hands, treatment)
            )
            before = self.clean_ranks(generator, hands, treatment)
            return with_interval(self.panel.removed(before[PAPERS_JUDGES], after[PAPERS_JUDGES]))

        cells = {f"{EMBEDDED}, {each}": cell(EMBEDDED, each) for each in TREATMENTS}
        return cells | {HELD_OUT: cell(HELD_OUT)}

    def _looks(self, images: Images, hands: Sequence[int]) -> Row:
        """Of each writer's first reference."""
        clean = [self.sheets[hand].cut()[0] for hand in hands]
        changed = [self.sheets[hand].cut(image)[0] for hand, image in zip(hands, images, strict=True)]
        lpips = {
            net: mean_lpips(trunk, clean, changed, self.setup.device) for net, trunk in self._trunks.items()
        }
        return {f"LPIPS {net}": f"{value:.4f}" for net, value in lpips.items()} | pixel_measures(
            clean, changed
        )


def bench_mimicry(setup: BenchOptions) -> str:
    names = setup.strengths or (("light",) if setup.val else METHODS)
    if unknown := set(names) - set(METHODS):
        raise InkShieldError(f"Unknown method {min(unknown)!r}. Choose from {', '.join(METHODS)}.")
    setup = replace(setup, texts=setup.texts or (8 if setup.val else 4))
    measure, rows = Measure(setup), []
    for name in ("clean", *names):
        setup.log(f"measuring {name}")
        rows.append(measure.rows(name))
    retrieval, removed, looks = zip(*rows, strict=True)
    return "\n\n".join(
        [
            markdown(
                f"Top-1 / Top-5 % among {measure.panel.size} writers, {setup.texts} words each", retrieval
            ),
            markdown("Top-5 removed, %", removed[1:]),
            markdown("Visibility and quality", looks),
        ]
    )
