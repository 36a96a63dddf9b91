"""What the user has done to a page, and what each gesture adds to it. It knows nothing of Qt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from inkshield.analysis import Box, Edit, Word
from inkshield.documents.framing import Framing, reframed
from inkshield.documents.page import MAX_SIDE

KEEP_ALL = Edit(Box(0, 0, MAX_SIDE, MAX_SIDE), include=False)
ONLY = "only"  # a tool, beside those named for the state that they give a word


def _edit(box: Box, state: str) -> Edit:
    return Edit(box, include=state != "keep", cover=state == "cover")


def word_at(words: Sequence[Word], x: float, y: float, reach: float) -> Word | None:
    """The nearest word within reach, and the smallest of those that overlap there."""

    def distance(word: Word) -> tuple[float, int]:
        left, top, width, height = word.box
        return max(left - x, x - left - width, top - y, y - top - height, 0), width * height

    nearest = min(words, key=distance, default=None)
    return nearest if nearest and distance(nearest)[0] <= reach else None


@dataclass(frozen=True)
class Markup:
    edits: tuple[Edit, ...] = ()
    framing: Framing = field(default_factory=Framing)

    def clicked(self, word: Word, tool: str) -> Markup:
        """Gives the word the tool's state. If it has that already, it is protected again."""
        if tool == ONLY:
            return self.with_state([word], "keep" if word.state == "protect" else "protect")
        return self.with_state([word], "protect" if word.state == tool else tool)

    def with_state(self, words: Sequence[Word], state: str) -> Markup:
        return replace(self, edits=(*self.edits, *(_edit(word.box, state) for word in words)))

    def dragged(self, box: Box, tool: str) -> Markup:
        """The first "only this" keeps all that wasn't marked before, and later ones add to it."""
        rest = (KEEP_ALL,) * (tool == ONLY and KEEP_ALL not in self.edits)
        return replace(self, edits=(*rest, *self.edits, _edit(box, "protect" if tool == ONLY else tool)))

    def regions(self, words: Sequence[Word]) -> list[Box]:
        """The boxes that were dragged out, and not clicked."""
        clicked = {word.box for word in words} | {KEEP_ALL.box}
        return [edit.box for edit in self.edits if edit.box not in clicked]

    def framed(self, framing: Framing, size: tuple[int, int]) -> Markup:
        """The edits follow their writing. `size` is the page's before any framing."""
        edits = (
            edit
            if edit == KEEP_ALL
            else replace(edit, box=Box(*reframed(edit.box, self.framing, framing, size)))
            for edit in self.edits
        )
        return Markup(tuple(edits), framing)
