"""Signatures: one thing written several times, weighed against someone imitating it."""
