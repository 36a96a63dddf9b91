"""Which way up the writing is. A forger would turn the page first, so protection must too."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from inkshield.devices import CPU
from inkshield.documents.page import Page
from inkshield.mimicry.crops import embed, unit
from inkshield.mimicry.embedded import SURROGATES, Reader, load_reader
from inkshield.protection.layout import Writing, word_crops, writing_grey

WORDS_ASKED = 24
DOUBT = 3.0  # most pages arrive upright, so turning one over takes more than a narrow vote


def upright_turns(page: Page, layout: Writing, readers: Sequence[Reader]) -> int:
    """The quarter turns, anticlockwise, that make the page read normally."""
    # Long boxes of the usual height are the likeliest to be words.
    words = sorted(
        layout.words, key=lambda w: abs(min(w.box[2:]) - 0.9 * layout.height) - 0.1 * max(w.box[2:])
    )
    grey, first = writing_grey(page, layout.inverted), int(layout.sideways)
    as_is, turned_over = (
        sum(unit(embed(r.encoder, word_crops(grey, words[:WORDS_ASKED], turns))) @ r.upright for r in readers)
        for turns in (first, first + 2)
    )
    lead = np.mean(turned_over - as_is)
    return first + 2 * bool(lead > (0 if layout.sideways else DOUBT))


def turns_of(page: Page, layout: Writing) -> int:
    readers = [load_reader(name, CPU) for name in SURROGATES]  # a few words: no reason to fill a GPU
    return upright_turns(page, layout, readers)
