"""How well the encoders tell unseen IAM writers apart."""

from __future__ import annotations

import numpy as np

from inkshield.lab.retrieval import word_ranks
from inkshield.lab.tables import Bench, markdown, percent
from inkshield.lab.words import by_writer, read_words
from inkshield.mimicry.crops import binarised, embed
from inkshield.mimicry.embedded import CHECKER, SURROGATES, load_reader

DRAWS = 10


def bench_encoders(setup: Bench) -> str:
    words = [
        w for w in read_words(setup.data, "iam-train" if setup.val else "iam-test") if w.split != "train"
    ]
    images = [word.image for word in words]
    plain = [binarised(image) for image in images]  # as the checker reads them
    styles = {
        name: embed(
            load_reader(name, setup.device, setup.weights).encoder, plain if name == CHECKER else images
        )
        for name in (*SURROGATES, CHECKER)
    }
    styles["the surrogates together"] = np.concatenate([styles[name] for name in SURROGATES], 1)
    rows = []
    for name, own in styles.items():
        ranks = np.stack([word_ranks(words, own, seed)[1] for seed in range(DRAWS)])
        rows.append(
            {
                "encoder": name,
                "Top-1 %": percent((ranks <= 1).mean()),
                "Top-5 %": percent((ranks <= 5).mean()),
            }
        )
    title = (
        f"{ranks.shape[1]:,} query words of {len(by_writer(words))} IAM writers, {DRAWS} draws of galleries"
    )
    return markdown(title, rows)
