"""PDFs: drawn as pictures to find the handwriting, and edited in place to replace it."""
