"""How benchmarks print."""

from __future__ import annotations

from collections.abc import Sequence


def markdown(title: str, rows: Sequence[dict[str, str]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    return "\n".join([title, "", *(f"| {' | '.join(cells)} |" for cells in lines)])


def percent(share: float) -> str:
    return f"{100 * share:.1f}"
