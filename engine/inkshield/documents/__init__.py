"""Scans, photos and PDFs, in and out."""

from inkshield.documents.naming import find_documents
from inkshield.documents.page import Page
from inkshield.documents.reading import SUFFIXES, Document, open_document

__all__ = ["SUFFIXES", "Document", "Page", "find_documents", "open_document"]
