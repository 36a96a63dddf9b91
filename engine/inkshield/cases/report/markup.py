"""The report's HTML. Every string is escaped, unless it is an `Html`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape

from inkshield.cases.exhibits import KeptFile
from inkshield.ink.sample import Sample

PICTURE_SIZE = (640, 105)
ROWS_A_SECTION = 100  # a longer table is parted, since setting it in one piece would stall the window


@dataclass(frozen=True)
class Section:
    """Begins on a new page."""

    html: str
    pictures: dict[str, Sequence[Sample]] = field(default_factory=dict)  # by the name given to `image`


class Html(str):
    """Markup that is safe as it stands."""


def join(*parts: str) -> Html:
    return Html(
        "".join(part if isinstance(part, Html) else escape(part).replace("\n", "<br>") for part in parts)
    )


def tag(name: str, *parts: str, attributes: str = "") -> Html:
    return Html(f"<{name} {attributes}>{join(*parts)}</{name}>")


def small(*parts: str, element: str = "div") -> Html:
    return tag(element, *parts, attributes='style="font-size: 8pt"')


def image(caption: str, name: str) -> Html:
    return tag(
        "p", caption, Html(f'<br><img src="{name}" width="{PICTURE_SIZE[0]}" height="{PICTURE_SIZE[1]}">')
    )


def bullets(lines: Iterable[str]) -> Html:
    return tag("ul", *(tag("li", line) for line in lines))


def table(rows: Iterable[Sequence[str]], header: Sequence[str] = (), widths: Sequence[int] = ()) -> Html:
    """`widths` are those of the first columns, in pixels."""

    def cells(name: str, texts: Sequence[str], attributes: str = "") -> Html:
        sizes = [*(f' width="{width}"' for width in widths), *[""] * len(texts)]
        return tag(
            "tr",
            *(
                tag(name, text, attributes=attributes + size)
                for text, size in zip(texts, sizes, strict=False)
            ),
        )

    head = [tag("thead", cells("th", header, 'align="left" bgcolor="#eceff4"'))] if header else []
    body = (cells("td", texts) for texts in rows)
    return tag("table", *head, *body, attributes='width="100%" cellpadding="2" cellspacing="0"')


def facts(values: dict[str, str]) -> Html:
    return table(((tag("b", key), value or "not stated") for key, value in values.items()), widths=[105])


def long_table(
    title: str, intro: str, rows: Sequence[Sequence[str]], header: Sequence[str], widths: Sequence[int]
) -> list[Html]:
    """In parts, each for a section of its own."""
    return [
        join(
            tag("h2", f"{title}, continued")
            if start
            else join(tag("h2", title), tag("p", intro) if intro else ""),
            table(rows[start : start + ROWS_A_SECTION], header, widths),
        )
        for start in range(0, len(rows) or 1, ROWS_A_SECTION)
    ]


def when(time: str) -> str:
    return time.replace("T", " ")


def file_facts(file: KeptFile) -> Html:
    name = "written on InkShield's pad" if file.from_pad else file.name
    return join(
        f"{name}, {file.size:,} bytes, added {when(file.added)}\n",
        small(f"SHA-256 {file.sha256}", element="span"),
    )
