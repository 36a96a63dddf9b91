"""Weights, icons and samples that ship with InkShield."""
