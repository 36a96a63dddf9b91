"""The paper's Algorithm 1: an invisible change of shade along the edges of strokes."""
