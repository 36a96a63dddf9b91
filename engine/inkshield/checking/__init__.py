"""Did it work? The check of a saved copy, its report, and the Forger's view."""
