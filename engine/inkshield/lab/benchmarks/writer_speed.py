"""How long a check and an import take in a large library."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from inkshield.lab.tables import Bench, markdown
from inkshield.writers.demo import LABELS, demo_question
from inkshield.writers.library import IN_MEMORY, WriterLibrary

CHECKED_AMONG, IMPORTED = 1_000, 10_000


def _seconds(work: Callable[[], object]) -> dict[str, str]:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return {
        "seconds": f"{time.perf_counter() - wall:.2f}",
        "of the CPU": f"{time.process_time() - processor:.2f}",
    }


def bench_writer_speed(setup: Bench) -> str:
    """Every writer has the same eight words, which a check and an import take no less time over."""
    known, *questions = (demo_question(label) for label in LABELS[:3])
    with TemporaryDirectory() as name, WriterLibrary(IN_MEMORY) as source:
        folder = Path(name)
        for number in range(1, IMPORTED + 1):
            source.enrol(f"writer {number}", known)
            if number in (CHECKED_AMONG, IMPORTED):
                source.export_to(folder / f"{number}.sqlite")
        with WriterLibrary(folder / f"{CHECKED_AMONG}.sqlite") as library:
            library.identify(questions[0])  # warms up
            check = _seconds(lambda: library.identify(questions[1]))
        with WriterLibrary(folder / "new.sqlite") as library:
            taking_in = _seconds(
                lambda: (library.import_from(folder / f"{IMPORTED}.sqlite"), library.writers())
            )
    rows = [
        {"work": f"checking eight words among {CHECKED_AMONG:,} writers"} | check,
        {"work": f"importing and listing {IMPORTED:,} writers"} | taking_in,
    ]
    return markdown("The writer check in a large library", rows)
