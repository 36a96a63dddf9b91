"""Moves strokes, so that the letters take the shape of another hand."""
