"""The main measure: how much of a generator's mimicry each method removes, and how much it shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from inkshield.checking.report import VERDICTS, Found
from inkshield.errors import InkShieldError
from inkshield.files import atomic_write, user_folder
from inkshield.lab.baselines import ADAPTATIONS, BASELINE, CONTROLS, Adapted
from inkshield.lab.forgery import Images, top_rates, with_interval
from inkshield.lab.held_out import REFEREE
from inkshield.lab.plots import scatter_plot
from inkshield.lab.quality import Distances, Transcriber, can_read, error_rate, error_rise
from inkshield.lab.retrieval import suppression
from inkshield.lab.tables import Bench, markdown
from inkshield.lab.treatments import TREATMENTS
from inkshield.lab.trial_ground import CANDIDATES, EMBEDDED, HELD_OUT, PAPERS_JUDGES, Method, TrialGround
from inkshield.lab.visibility import load_trunks, mean_lpips, pixel_measures
from inkshield.protection.settings import DEFAULT_STRENGTH, STRENGTHS

METHODS = ("clean", *CONTROLS, *ADAPTATIONS, *STRENGTHS)
# On a CPU, the methods that are there for comparison protect one writer in this many.
SLOW_SHARES = dict.fromkeys([*CONTROLS, *ADAPTATIONS], 4) | {"paper": 8}
TRACKED = ("as saved", "binarised")
LINES_READ = 32  # of generated words, for each method


@dataclass
class Row:
    method: str
    retrieval: dict[str, str] = field(default_factory=dict)
    removed: dict[str, str] = field(default_factory=dict)
    looks: dict[str, str] = field(default_factory=dict)
    point: tuple[float, float] = (0, 0)  # LPIPS, and the held-out Top-5 removed
    check: tuple[float, float] = (0, 0)  # the app's figure, and the held-out one after binarising
    # For each copy: the app's status, and the held-out Top-5 rates before and after, by `TRACKED` treatment.
    copies: list[tuple[str, np.ndarray]] = field(default_factory=list)


class Measure(TrialGround):
    def __init__(self, setup: Bench) -> None:
        super().__init__(setup)
        self._trunks = load_trunks(setup)
        # Reading is slow, and tuning doesn't use it.
        self._transcriber = Transcriber(setup.device) if can_read() and not setup.val else None
        self._distances = None if setup.val else Distances(self.galleries, setup.device)

    def _words(self, images: Sequence[np.ndarray], hands: Sequence[int]) -> tuple[Images, Images]:
        """The first references, clean and protected."""
        sheets = [self.sheets[hand] for hand in hands]
        return [s.cut()[0] for s in sheets], [
            s.cut(image)[0] for s, image in zip(sheets, images, strict=True)
        ]

    def _lpips(self, method: Method) -> float:
        hands = self.everyone[::6]
        words = self._words([method(self.sheets[hand]) for hand in hands], hands)
        return mean_lpips(self._trunks["VGG"], *words, self.setup.device)

    @cached_property
    def _default_lpips(self) -> float:
        return self._lpips(self.method(DEFAULT_STRENGTH))

    def _errors(self, images: Images) -> np.ndarray:
        assert self._transcriber
        lines = [sheet.cut(image) for sheet, image in zip(self.sheets, images, strict=True)]
        return self._transcriber.errors(lines, [sheet.texts for sheet in self.sheets])

    @cached_property
    def _clean_errors(self) -> np.ndarray:
        return self._errors([sheet.page.look for sheet in self.sheets])

    def _matched(self, name: str) -> Method:
        """A control, at the amount that makes it as visible as the default strength."""

        def at(amount: float) -> Method:
            rng = np.random.default_rng(0)
            return lambda sheet: CONTROLS[name](sheet, amount, rng)

        amount = 0.5
        for step in 0.5 ** np.arange(2, 8):
            amount += step if self._lpips(at(amount)) < self._default_lpips else -step
        return at(amount)

    def method(self, name: str) -> Method:
        device, weights = self.setup.device, self.setup.weights
        if name in ADAPTATIONS:
            return lambda sheet: sheet.unmasked().protected(
                Adapted(
                    BASELINE, device, weights=weights, objective=ADAPTATIONS[name], texts=tuple(sheet.texts)
                )
            )
        if name in CONTROLS:
            return self._matched(name)
        return self.optimising(STRENGTHS[name]) if name in STRENGTHS else lambda sheet: sheet.page.look

    def row(self, name: str) -> Row:
        slow = name in SLOW_SHARES and self.setup.device.type == "cpu"
        hands, method = self.everyone[:: SLOW_SHARES[name] if slow else 1], self.method(name)
        images = [method(self.sheets[hand]) for hand in hands]
        notes = ["adapted"] * (name in ADAPTATIONS) + [f"{len(hands)} writers"] * slow
        row = Row(f"{name} ({', '.join(notes)})" if notes else name)
        forged = {generator: self.forged(generator, images, hands) for generator in self.generators}
        found = {generator: self.panel.ranks(words, hands) for generator, words in forged.items()}
        for generator, ranks in found.items():
            for judge, own in zip(self.panel.judges, ranks, strict=True):
                row.retrieval[f"{generator}: {judge}"] = top_rates(own)
        if name == "clean":
            for treatment in TREATMENTS:
                rate = 100 * (self.clean_ranks(HELD_OUT, hands, treatment)[PAPERS_JUDGES] <= 5).mean()
                row.removed[treatment] = f"{rate:.1f}"
        else:
            self._add_removal(row, images, hands, found)
            self._add_visibility(row, images, hands)
        if self._transcriber and not slow:  # these can't be compared between sets of writers
            if name == "clean":
                row.looks["CER, references"] = error_rate(self._clean_errors)
            elif name in STRENGTHS and STRENGTHS[name].moves_edges:
                row.looks["CER, references"] = error_rise(self._clean_errors, self._errors(images))
            texts = [self.texts[hand][:4] for hand in hands[:LINES_READ]]
            lines = [own[:4] for own in forged[EMBEDDED][:LINES_READ]]
            row.looks["CER, generated"] = error_rate(self._transcriber.errors(lines, texts))
        if self._distances and not slow:
            row.looks |= self._distances.of(forged[EMBEDDED], hands)
        return row

    def _add_removal(
        self, row: Row, images: Images, hands: Sequence[int], found: dict[str, np.ndarray]
    ) -> None:
        after = {(generator, "as saved"): ranks for generator, ranks in found.items()}
        after |= {
            (HELD_OUT, each): self.ranks(HELD_OUT, images, hands, each) for each in list(TREATMENTS)[1:]
        }

        def pair(generator: str, treatment: str, judges: slice = PAPERS_JUDGES) -> np.ndarray:
            clean = self.clean_ranks(generator, hands, treatment)
            return np.stack([clean[judges], after[generator, treatment][judges]])

        def removed(
            generator: str, treatment: str = "as saved", judges: slice = PAPERS_JUDGES, top: int = 5
        ) -> tuple[float, float, float]:
            clean, protected = pair(generator, treatment, judges)
            return self.panel.removed(clean, protected, top)

        cells = {EMBEDDED: removed(EMBEDDED)} | {each: removed(HELD_OUT, each) for each in TREATMENTS}
        cells["Top-1"] = removed(HELD_OUT, top=1)
        if REFEREE in self.panel.judges:
            cells["by the referee"] = removed(HELD_OUT, judges=slice(2, None))
        row.removed = {column: with_interval(figures) for column, figures in cells.items()}
        reports = self.checked(images, hands)
        check = sum((report.found for report in reports), Found())
        in_app = 100 * (1 - check.after / max(1, check.before))
        row.check = in_app, cells["binarised"][0]
        rates = np.stack([(pair(HELD_OUT, each) <= 5).mean((1, 3)).T for each in TRACKED], 1)
        row.copies = [(report.status, own) for report, own in zip(reports, rates, strict=True)]
        row.removed["in-app"], row.point = f"{in_app:z.0f}", (0, cells["as saved"][0])

    def _add_visibility(self, row: Row, images: Images, hands: Sequence[int]) -> None:
        words = self._words(images, hands)
        lpips = {net: mean_lpips(trunk, *words, self.setup.device) for net, trunk in self._trunks.items()}
        row.looks = {f"LPIPS {net}": f"{value:.4f}" for net, value in lpips.items()} | pixel_measures(*words)
        row.point = lpips["VGG"], row.point[1]


def tables(rows: list[Row]) -> str:
    clean, rest = rows[0], rows[1:]
    rates = ", ".join(f"{treatment} {rate}" for treatment, rate in clean.removed.items())
    parts = [
        markdown("Top-1 / Top-5 % of generated words", [{"method": r.method} | r.retrieval for r in rows]),
        markdown(
            f"Top-5 removed, %. From clean references, the held-out generator's Top-5 % is: {rates}",
            [{"method": r.method} | r.removed for r in rest],
        ),
        markdown("Visibility and quality", [{"method": r.method} | r.looks for r in [*rest, clean]]),
    ]
    return "\n\n".join([*parts, _tracking(rest)] if len(rest) > 2 else parts)


def _tracking(rows: list[Row]) -> str:
    lines = []
    for status in VERDICTS:
        if rates := [own for row in rows for said, own in row.copies if said == status]:
            before, after = np.mean(rates, 0).T
            removed = 100 * suppression(before, after, 5 / CANDIDATES)
            cells = {each: f"{value:z.0f}" for each, value in zip(TRACKED, removed, strict=True)}
            lines.append({"the app says": status, "copies": f"{len(rates):,}"} | cells)
    agreement = np.corrcoef([row.check for row in rows], rowvar=False)[0, 1]
    return markdown(
        f"Held-out Top-5 removed, %. Over methods, in-app and binarised correlate at {agreement:.2f}", lines
    )


def plot(rows: list[Row]) -> str:
    points = {row.method.split(" (")[0]: row.point for row in rows[1:]}
    return scatter_plot(points, STRENGTHS, "LPIPS on VGG (more visible)", "held-out Top-5 removed, %")


def bench_mimicry(setup: Bench) -> str:
    names = setup.strengths or ((DEFAULT_STRENGTH,) if setup.val else METHODS[1:])
    if unknown := set(names) - set(METHODS[1:]):
        raise InkShieldError(f"Unknown method {min(unknown)!r}. Choose from {', '.join(METHODS[1:])}.")
    setup = replace(setup, texts=setup.texts or (8 if setup.val else 4))
    measure, rows = Measure(setup), []
    for name in ("clean", *names):
        setup.log(f"measuring {name}")
        rows.append(measure.row(name))
    with atomic_write(target := user_folder("cache") / "strength-against-visibility.svg") as file:
        file.write(plot(rows).encode())
    size = f"{len(measure.writers)} writers among {measure.panel.size}, {setup.texts} generated words each"
    return f"{size}. The plot is in {target}\n\n{tables(rows)}"
