"""Each stage of each strength on a real page, with the models loaded. Run it on a quiet machine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from timeit import repeat

from inkshield.analysis import analyse
from inkshield.checking.check import PageCheck
from inkshield.devices import describe
from inkshield.lab.data.pages import known_scans
from inkshield.lab.tables import Bench, markdown
from inkshield.protection.protector import Protector
from inkshield.protection.settings import STRENGTHS

SLOW_WORDS = 3  # all that a strength with LPIPS in its loop is timed on


def _seconds(run: Callable[[], object]) -> str:
    return f"{min(repeat(run, number=1, repeat=2)):.1f}"


def bench_speed(setup: Bench) -> str:
    page = known_scans(setup.data, "test")[0].page
    whole = analyse(page)

    def row(strength: str) -> dict[str, str]:
        settings = STRENGTHS[strength]
        analysis = replace(whole, found=whole.found[:SLOW_WORDS]) if settings.lpips else whole
        protector = Protector(settings, setup.device, weights=setup.weights)
        return {
            "strength": strength,
            "words": str(len(analysis.words)),
            "protecting": _seconds(lambda: protector.protect(page, analysis)),
            "checking": _seconds(
                lambda: PageCheck(page, analysis, setup.device, weights=setup.weights).report(page)
            ),
        }

    rows = [row(strength) for strength in setup.strengths or STRENGTHS]
    return markdown(
        f"Seconds on the {describe(setup.device)}; finding takes {_seconds(lambda: analyse(page))}", rows
    )
