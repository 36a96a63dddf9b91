"""How good the evaluators are on real words, and the generators from clean references."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from inkshield.lab.bench.paper_protocol import PaperProtocol
from inkshield.lab.bench.tables import markdown
from inkshield.lab.metrics.forgery import top_rates
from inkshield.lab.metrics.quality import Transcriber, can_read, error_rate
from inkshield.lab.metrics.retrieval import ranks
from inkshield.lab.options import BenchOptions

TEXTS = 80


def bench_generators(setup: BenchOptions) -> str:
    protocol = PaperProtocol(replace(setup, texts=setup.texts or TEXTS))
    panel, writers = protocol.panel, protocol.writers
    transcriber = Transcriber(setup.device) if can_read() else None

    def row(name: str, found: np.ndarray, sample: list[np.ndarray], texts: list[str]) -> dict[str, str]:
        cells = {"words": name, "count": f"{found[0].size:,}"}
        cells |= {judge: top_rates(own) for judge, own in zip(panel.judges, found, strict=True)}
        cells["median rank"] = " / ".join(f"{np.median(own):g}" for own in found)
        if transcriber:
            cells["CER %"] = error_rate(transcriber.errors([[word] for word in sample], [[t] for t in texts]))
        return cells

    real = [word.image for writer in writers for word in writer.queries]
    truth = np.repeat(protocol.everyone, [len(writer.queries) for writer in writers])
    found = np.stack(
        [ranks(judge(real), panel.centroids[name], truth) for name, judge in panel.judges.items()]
    )
    first = [writer.references[0] for writer in writers]
    rows = [row("real", found, [word.image for word in first], [word.text for word in first])]
    for name in protocol.generators:
        setup.log(f"generating with the {name} generator")
        words = protocol.forged(name, [sheet.page.look for sheet in protocol.sheets], protocol.everyone)
        # One word a writer is read, and between them they cover the texts.
        places = [hand * len(words[hand]) // TEXTS % len(words[hand]) for hand in protocol.everyone]
        sample = [own[place] for own, place in zip(words, places, strict=True)]
        texts = [own[place] for own, place in zip(protocol.texts, places, strict=True)]
        rows.append(row(name, panel.ranks(words, protocol.everyone), sample, texts))
    return markdown(f"Top-1 / Top-5 % among {panel.size} writers; CER on one word a writer", rows)
