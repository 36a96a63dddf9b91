"""The pen-trajectory data sets."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from inkshield.errors import InkShieldError

SETS = ("iam-ondb", "unipen", "digilets", "chinese-107", "ibm-ub-1", "e-biodigit")
TEST_ONLY_SETS = ("uji-v1",)
# Two validation writers whose hands are plainly those of the writers numbered next to them (model-labelled).
# As strangers to themselves they would distort the calibration.
REPEATED_WRITERS = ["up-u100", "up-u113"]


@dataclass(frozen=True, eq=False)
class Ink:
    session: str
    text: str
    xy: np.ndarray
    lengths: np.ndarray
    times: np.ndarray | None = None  # in ms

    @property
    def points(self) -> np.ndarray:
        """x, y and, where the set has them, times."""
        return self.xy if self.times is None else np.column_stack([self.xy, self.times])

    def part(self, start: int, end: int) -> Ink:
        """The points from `start` up to `end`."""
        lengths = np.diff(self.lengths.cumsum().clip(start, end), prepend=start)
        times = None if self.times is None else self.times[start:end]
        return Ink(self.session, self.text, self.xy[start:end], lengths[lengths > 0], times)


@dataclass(frozen=True, eq=False)
class Group:
    """Writers who wrote the same kind of sample on the same device, and so can be compared fairly."""

    dataset: str
    device: str
    kind: str
    writers: dict[str, list[Ink]]


def read_groups(data: Path, split: str, sets: tuple[str, ...] = SETS) -> list[Group]:
    groups = []
    for name in sets:
        path = data / "pen" / f"{name}.parquet"
        if not path.is_file():
            raise InkShieldError(f"{path} is missing. --data names the folder that holds pen/.")
        table = pq.read_table(path, filters=[("split", "=", split), ("writer", "not in", REPEATED_WRITERS)])
        facts = table.select(["device", "kind", "writer", "session", "text", "stroke_lengths"]).to_pylist()
        found: dict[tuple[str, str], dict[str, list[Ink]]] = defaultdict(lambda: defaultdict(list))
        columns = (table[column].to_numpy() for column in ("x", "y", "t_ms"))
        for row, x, y, times in zip(facts, *columns, strict=True):
            lengths = np.array([length for length in row["stroke_lengths"] if length])
            ink = Ink(
                row["session"], row["text"] or "", np.stack([x, y], 1).astype(np.float32), lengths, times
            )
            found[row["device"], row["kind"]][row["writer"]].append(ink)
        groups += [Group(name, *key, dict(sorted(writers.items()))) for key, writers in sorted(found.items())]
    return groups
