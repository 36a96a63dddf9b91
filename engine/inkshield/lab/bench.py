"""The benchmarks, by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from inkshield.errors import InkShieldError
from inkshield.lab.benchmarks.cmae_parts import bench_ablations, bench_amounts, bench_pen_baselines
from inkshield.lab.benchmarks.disguise import bench_disguise
from inkshield.lab.benchmarks.encoders import bench_encoders
from inkshield.lab.benchmarks.finding import bench_finding
from inkshield.lab.benchmarks.generators import bench_generators
from inkshield.lab.benchmarks.mimicry import bench_mimicry
from inkshield.lab.benchmarks.odd_samples import bench_odd_samples
from inkshield.lab.benchmarks.one_dm import bench_one_dm
from inkshield.lab.benchmarks.samples import bench_samples
from inkshield.lab.benchmarks.signatures import bench_signatures
from inkshield.lab.benchmarks.speed import bench_speed
from inkshield.lab.benchmarks.sweeps import bench_sweeps
from inkshield.lab.benchmarks.writer_speed import bench_writer_speed
from inkshield.lab.benchmarks.writers import bench_writers
from inkshield.lab.tables import Bench

BENCHMARKS: dict[str, Callable[[Bench], str]] = {
    "encoders": bench_encoders,
    "generators": bench_generators,
    "mimicry": bench_mimicry,
    "samples": bench_samples,
    "sweeps": bench_sweeps,
    "finding": bench_finding,
    "disguise": bench_disguise,
    "writers": bench_writers,
    "odd-samples": bench_odd_samples,
    "signatures": bench_signatures,
    "writer-speed": bench_writer_speed,
    "amounts": bench_amounts,
    "ablations": bench_ablations,
    "pen-baselines": bench_pen_baselines,
    "speed": bench_speed,
    "one-dm": bench_one_dm,
}
# The others take longer, or need a quiet machine.
DEFAULT = ("encoders", "finding", "disguise", "mimicry", "writers")


def run_benchmarks(names: list[str], setup: Bench) -> Iterator[str]:
    if unknown := set(names) - set(BENCHMARKS):
        raise InkShieldError(f"Unknown benchmark {min(unknown)!r}. Choose from {', '.join(BENCHMARKS)}.")
    for name in names or DEFAULT:
        yield BENCHMARKS[name](setup)
