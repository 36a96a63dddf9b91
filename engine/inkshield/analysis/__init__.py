"""From a page to its handwriting."""

from inkshield.analysis.page_analysis import PageAnalysis, Word, analyse
from inkshield.protection.layout import Edit
from inkshield.protection.words import Box

__all__ = ["Box", "Edit", "PageAnalysis", "Word", "analyse"]
