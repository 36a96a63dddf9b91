"""The benchmarks, by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from inkshield.errors import InkShieldError
from inkshield.lab.bench_encoders import bench_encoders
from inkshield.lab.bench_pages import bench_pages
from inkshield.lab.bench_speed import bench_speed
from inkshield.lab.tables import Bench

BENCHMARKS: dict[str, Callable[[Bench], str]] = {
    "encoders": bench_encoders,
    "pages": bench_pages,
    "speed": bench_speed,
}


def run_benchmarks(names: list[str], setup: Bench) -> Iterator[str]:
    if unknown := set(names) - set(BENCHMARKS):
        raise InkShieldError(f"Unknown benchmark {min(unknown)!r}. Choose from {', '.join(BENCHMARKS)}.")
    for name in names or BENCHMARKS:
        yield BENCHMARKS[name](setup)
