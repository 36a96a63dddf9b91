"""A training recipe for each model."""
