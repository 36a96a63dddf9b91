"""The benchmarks, by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from inkshield.errors import InkShieldError
from inkshield.lab.bench_cmae_parts import bench_ablations, bench_amounts
from inkshield.lab.bench_encoders import bench_encoders
from inkshield.lab.bench_pages import bench_pages
from inkshield.lab.bench_speed import bench_check_speed, bench_speed
from inkshield.lab.bench_writers import bench_writers
from inkshield.lab.tables import Bench

BENCHMARKS: dict[str, Callable[[Bench], str]] = {
    "encoders": bench_encoders,
    "pages": bench_pages,
    "writers": bench_writers,
    "amounts": bench_amounts,
    "ablations": bench_ablations,
    "speed": bench_speed,
    "check-speed": bench_check_speed,
}
DEFAULT = ("encoders", "pages", "writers")  # the others train models, write a file or need a quiet machine


def run_benchmarks(names: list[str], setup: Bench) -> Iterator[str]:
    if unknown := set(names) - set(BENCHMARKS):
        raise InkShieldError(f"Unknown benchmark {min(unknown)!r}. Choose from {', '.join(BENCHMARKS)}.")
    for name in names or DEFAULT:
        yield BENCHMARKS[name](setup)
