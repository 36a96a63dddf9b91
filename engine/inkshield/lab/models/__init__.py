"""Networks that only the benchmarks use."""
