"""Data sets, training and benchmarks. The product never imports this package."""
