"""The workspace that protects pages before they are shared."""
