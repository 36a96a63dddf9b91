"""What a page or form paints, as marks that can be dropped or replaced while all else stays as written."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name, Stream

from inkshield.documents.pdf.geometry import matrix_of, moved
from inkshield.documents.pdf.layers import Layers
from inkshield.documents.pdf.marks import Mark, State, lines_of, next_line, state_after

MOST_DEPTH = 24
MOST_INSTRUCTIONS = 3_000_000  # on a page, counting a form each time that it is used
PATH_PARTS = {"m", "l", "c", "v", "y", "h", "re", "W", "W*"}
PATH_ENDS = {"S", "s", "f", "F", "f*", "B", "B*", "b", "b*", "n"}
SHOWS_TEXT = {"Tj", "TJ", "'", '"'}
NAMES_A = {
    "Do": "/XObject",
    "gs": "/ExtGState",
    "sh": "/Shading",
    "scn": "/Pattern",
    "SCN": "/Pattern",
    "Tf": "/Font",
}


class Tangled(Exception):
    """A page can't be edited in place."""


class Content:
    def __init__(
        self, holder: Any, resources: Any, state: State, layers: Layers, above: Content | None = None
    ) -> None:
        """`holder` is a page or a form, and `resources` are used if it has none of its own."""
        self._holder, self._layers = holder, layers
        self.resources = holder.get("/Resources", resources) or Dictionary()
        self._depth: int = above._depth + 1 if above else 0
        self._count: list[int] = above._count if above else [0]
        self._instructions = pikepdf.parse_content_stream(holder)
        self._count[0] += len(self._instructions)
        if self._depth > MOST_DEPTH or self._count[0] > MOST_INSTRUCTIONS:
            raise Tangled
        self._parts: list[Mark | tuple[int, Content]] = []
        self._unmatched: list[int] = []  # places of a Q without a q
        self._open = 0  # q's without a Q
        self._read(state)

    def marks(self) -> Iterator[Mark]:
        """In the order of painting, with those of the forms that it uses."""
        for part in self._parts:
            yield from [part] if isinstance(part, Mark) else part[1].marks()

    def _named(self, kind: str, name: Any) -> Any:
        return (self.resources.get(kind) or {}).get(name) if isinstance(name, Name) else None

    def _read(self, state: State) -> None:
        saved: list[State] = []
        layers = [state.hidden]
        path: list[int] = []
        line = np.eye(3)
        for place, instruction in enumerate(self._instructions):
            operator = str(instruction.operator)
            if operator in PATH_PARTS:
                path.append(place)
                continue
            operands: Any = instruction.operands
            if operator == "q":
                saved.append(state)
            elif operator == "Q" and saved:
                state = saved.pop()
            elif operator == "Q":
                self._unmatched.append(place)
            elif operator in ("BDC", "BMC"):
                group = self._named("/Properties", operands[-1]) if operands[0] == Name.OC else None
                layers.append(layers[-1] or self._layers.may_hide(group))
            elif operator == "EMC":
                layers = layers[:-1] or layers
            else:
                state = state_after(state, operator, operands, self._named)
            if state.hidden != layers[-1]:
                state = replace(state, hidden=layers[-1])
            line = next_line(line, operator, operands, state.leading)
            if operator in PATH_ENDS:
                self._add_path([*path, place], state)
                path = []
            elif operator in SHOWS_TEXT:
                self._parts.append(
                    Mark("text", [place], state, [moved([(0, 0)], line @ state.matrix)], [operator])
                )
            elif operator == "sh":
                self._parts.append(Mark("shading", [place], state))
            elif operator == "INLINE IMAGE":
                self._add_picture(place, state, operands[0])
            elif operator == "Do" and isinstance(used := self._named("/XObject", operands[0]), Stream):
                self._add_object(place, state, used)
        self._open = len(saved)

    def _add_path(self, places: list[int], state: State) -> None:
        steps = [self._instructions[place] for place in places]
        if lines := [moved(line, state.matrix) for line in lines_of(steps)]:
            self._parts.append(Mark("path", places, state, lines, [str(step.operator) for step in steps]))

    def _add_picture(self, place: int, state: State, picture: Any) -> None:
        square = moved([(0, 0), (1, 0), (1, 1), (0, 1)], state.matrix)
        self._parts.append(Mark("picture", [place], state, [square], picture=picture))

    def _add_object(self, place: int, state: State, used: Stream) -> None:
        state = replace(state, hidden=state.hidden or self._layers.may_hide(used.get("/OC")))
        if used.get("/Subtype") == Name.Image:
            self._add_picture(place, state, used)
        else:
            inner = replace(state, matrix=matrix_of(used.get("/Matrix", (1, 0, 0, 1, 0, 0))) @ state.matrix)
            self._parts.append((place, Content(used, self.resources, inner, self._layers, self)))

    @property
    def changed(self) -> bool:
        return any(mark.dropped or mark.replacement is not None for mark in self.marks())

    def rewritten(self, pdf: pikepdf.Pdf) -> tuple[bytes | None, Dictionary]:
        """Its instructions, or None if they are unchanged, and only the resources that they still use."""
        steps: dict[int, Any] = dict(enumerate(self._instructions))
        objects = dict((self.resources.get("/XObject") or {}).items())
        names = (name for n in itertools.count(1) if (name := f"/X{n}") not in objects)
        for part in self._parts:
            if isinstance(part, Mark):
                place, new = part.places[0], part.replacement
                for own in part.places if part.dropped else ():
                    steps[own] = ([], pikepdf.Operator("T*")) if part.operators in (["'"], ['"']) else None
            else:
                place, new = part[0], part[1].as_form(pdf)
            if new is not None:
                objects[name := next(names)] = new
                steps[place] = [Name(name)], pikepdf.Operator("Do")
        for place in self._unmatched:
            steps[place] = None
        kept = [step for step in steps.values() if step is not None]
        resources = self._used(kept, objects, pdf)
        if not self.changed:
            return None, resources
        return self._unparsed(kept), resources

    def as_written(self) -> bytes:
        """Its instructions, ending in the state that they began with."""
        return self._unparsed([step for n, step in enumerate(self._instructions) if n not in self._unmatched])

    def _unparsed(self, steps: list[Any]) -> bytes:
        return b"q\n" + pikepdf.unparse_content_stream(steps) + b"\nQ" * (self._open + 1) + b"\n"

    def as_form(self, pdf: pikepdf.Pdf) -> Stream | None:
        """A changed form is a new one, since other pages may use the old. Otherwise None."""
        data, resources = self.rewritten(pdf)
        if data is None:
            self._holder.Resources = resources
            return None
        own = {
            key: value
            for key, value in self._holder.items()
            if key not in ("/Filter", "/DecodeParms", "/Length")
        }
        return pdf.make_stream(data, Dictionary(own | {"/Resources": resources}))

    def _used(self, steps: list[Any], objects: dict[str, Any], pdf: pikepdf.Pdf) -> Dictionary:
        """Resources are often shared between pages, and may list what nothing paints."""
        named = set()
        for step in steps:
            if kind := NAMES_A.get(str(step[1])):
                named |= {(kind, str(name)) for name in step[0] if isinstance(name, Name)}
        used = Dictionary(
            {
                key: self.resources[key]
                for key in ("/ColorSpace", "/Properties", "/ProcSet")
                if key in self.resources
            }
        )
        for kind in sorted({kind for kind, _ in named}):
            listed = objects if kind == "/XObject" else self.resources.get(kind) or {}
            if own := {name: value for name, value in listed.items() if (kind, name) in named}:
                used[kind] = Dictionary(own)
        masks = [own.get("/SMask") for _, own in used.get("/ExtGState", {}).items() if own is not None]
        inner = [own for _, own in used.get("/Pattern", {}).items()]
        for form in inner + [mask.get("/G") for mask in masks if isinstance(mask, Dictionary)]:
            if isinstance(form, Stream):
                Content(form, self.resources, State(np.eye(3)), self._layers, self).as_form(pdf)
        for _, font in used.get("/Font", {}).items():
            if isinstance(font, Dictionary) and "/CharProcs" in font:
                glyphs = pdf.make_stream(
                    b"\n".join(glyph.read_bytes() for _, glyph in font.CharProcs.items())
                )
                drawn = Content(
                    glyphs, font.get("/Resources", self.resources), State(np.eye(3)), self._layers, self
                )
                font.Resources = drawn.rewritten(pdf)[1]
        return used

    def text_alone(self, pdf: pikepdf.Pdf) -> tuple[bytes, Dictionary]:
        """The instructions that set text in ordinary fonts, and their resources."""
        for mark in self.marks():
            mark.replacement = None
            mark.dropped |= mark.kind != "text" or mark.state.drawn_font
        self._without_paint()
        data, resources = self.rewritten(pdf)
        return data or self.as_written(), resources

    def _without_paint(self) -> None:
        """Drops soft masks, patterns and drawn fonts, which can hold pictures of their own."""
        for place, step in enumerate(self._instructions):
            operator = str(step.operator)
            operands: Any = step.operands
            font = self._named("/Font", operands[0]) if operator == "Tf" else None
            if operator in ("gs", "scn", "SCN") or (font is not None and font.get("/Subtype") == Name.Type3):
                self._parts.append(Mark("shading", [place], State(np.eye(3)), dropped=True))
        for part in self._parts:
            if not isinstance(part, Mark):
                part[1]._without_paint()
