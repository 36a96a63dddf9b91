"""The benchmarks, by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from inkshield.errors import InkShieldError
from inkshield.lab.bench.ablations import bench_ablations, bench_pen_baselines
from inkshield.lab.bench.amounts import bench_amounts
from inkshield.lab.bench.disguise import bench_disguise
from inkshield.lab.bench.encoders import bench_encoders
from inkshield.lab.bench.finding import bench_finding
from inkshield.lab.bench.generators import bench_generators
from inkshield.lab.bench.mimicry import bench_mimicry
from inkshield.lab.bench.numbers import bench_numbers
from inkshield.lab.bench.odd_samples import bench_odd_samples
from inkshield.lab.bench.samples import bench_samples
from inkshield.lab.bench.signatures import bench_signatures
from inkshield.lab.bench.sweeps import bench_sweeps
from inkshield.lab.bench.writers import bench_writers
from inkshield.lab.options import BenchOptions

BENCHMARKS: dict[str, Callable[[BenchOptions], str]] = {
    "encoders": bench_encoders,
    "generators": bench_generators,
    "mimicry": bench_mimicry,
    "samples": bench_samples,
    "sweeps": bench_sweeps,
    "finding": bench_finding,
    "disguise": bench_disguise,
    "numbers": bench_numbers,
    "writers": bench_writers,
    "odd-samples": bench_odd_samples,
    "signatures": bench_signatures,
    "amounts": bench_amounts,
    "ablations": bench_ablations,
    "pen-baselines": bench_pen_baselines,
}
# The others take longer.
DEFAULT = ("encoders", "finding", "disguise", "mimicry", "writers")


def run_benchmarks(names: list[str], setup: BenchOptions) -> Iterator[str]:
    if unknown := set(names) - set(BENCHMARKS):
        raise InkShieldError(f"Unknown benchmark {min(unknown)!r}. Choose from {', '.join(BENCHMARKS)}.")
    for name in names or DEFAULT:
        yield BENCHMARKS[name](setup)
