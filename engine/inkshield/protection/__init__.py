"""Page, words, mask, optimise, check. Finding the handwriting needs no torch; the rest does."""
