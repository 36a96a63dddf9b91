"""Data sets, and the training examples that are made from them."""
