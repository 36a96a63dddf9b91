"""Models that read or copy a writing style."""
