"""Is a wrong file among a writer's text pointed out, and is a writer's own text left in peace?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from inkshield.ink.sample import Sample
from inkshield.lab.bench.tables import markdown, percent
from inkshield.lab.data.pens import Group, Ink, read_groups
from inkshield.lab.options import BenchOptions
from inkshield.writers.model import WriterModel, load_model
from inkshield.writers.profiles import build_profile

SAMPLES_A_FILE = {"line": 1, "word": 5, "character": 15}  # about a line of ink
FILES = 4
MOST_WRITERS = 40  # of one device


def _files(inks: Sequence[Ink], size: int, name: str) -> list[list[Sample]]:
    """From the start of a writer's ink to its end, so that sittings and content differ among them."""
    starts = np.linspace(0, len(inks) - size, FILES).astype(int)
    return [
        [
            Sample.of(np.split(ink.points, ink.lengths.cumsum()[:-1]), source=f"{name} {start}")
            for ink in inks[start : start + size]
        ]
        for start in starts
    ]


def _outcomes(model: WriterModel, group: Group) -> Iterator[dict[str, bool]]:
    size = SAMPLES_A_FILE[group.kind]
    writers = [_files(inks, size, name) for name, inks in group.writers.items() if len(inks) >= FILES * size]
    writers = writers[:MOST_WRITERS]
    for files, others in zip(writers, writers[1:] + writers[:1], strict=True) if len(writers) > 1 else ():
        own = [sample for file in files for sample in file]
        sets = own, [replace(sample, source="") for sample in own], own + others[0], files[0] + others[0]
        in_files, in_one, spoiled, pair = (build_profile(model, each, [None] * len(each))[0] for each in sets)
        yield {
            "a stranger's file among four is pointed out %": others[0][0].sha256 in spoiled.odd,
            "beside one %": bool(pair.odd),
            "false alarm, four files %": bool(in_files.odd),
            "as one file %": bool(in_one.odd),
            "text taken for signatures %": bool(in_files.signatures),
        }


def bench_odd_samples(setup: BenchOptions) -> str:
    model = load_model(setup.weights)
    by_kind: dict[str, list[dict[str, bool]]] = defaultdict(list)
    for group in read_groups(setup.data, "val" if setup.val else "test"):
        by_kind[group.kind] += _outcomes(model, group)
    rows = [
        {"ink": f"{kind}s", "writers": str(len(found))}
        | {measure: percent(sum(each[measure] for each in found) / len(found)) for measure in found[0]}
        for kind, found in by_kind.items()
        if found
    ]
    return markdown("Files of about a line each, from one device", rows)
