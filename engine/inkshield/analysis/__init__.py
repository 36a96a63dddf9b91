"""From a page to its handwriting."""

from inkshield.analysis.box import Box
from inkshield.analysis.page_analysis import Edit, PageAnalysis, analyse
from inkshield.analysis.word import Word

__all__ = ["Box", "Edit", "PageAnalysis", "Word", "analyse"]
