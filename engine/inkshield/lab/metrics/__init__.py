"""Measures that the benchmarks share."""
