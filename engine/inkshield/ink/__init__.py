"""Pen trajectories and their file formats."""
