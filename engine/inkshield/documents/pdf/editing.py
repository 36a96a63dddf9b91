"""Makes the copy of a PDF: the same document, with its handwriting replaced."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np
import pikepdf

from inkshield.documents.encoding import Encoding
from inkshield.documents.page import Page, on_pages
from inkshield.documents.pdf import pictures, scrubbing
from inkshield.documents.pdf.content import Tangled
from inkshield.documents.pdf.page_editor import PageEditor, Revision
from inkshield.documents.reading import Document
from inkshield.errors import DocumentError

# What instructions that break the format's rules give. Viewers skip over them, so the page is still drawn.
MALFORMED = (pikepdf.PdfError, TypeError, ValueError, IndexError, KeyError, AttributeError, OSError)
ATTACHMENTS = "Attached files were left out, since they may hold your writing."


def edited_pdf(
    document: Document, revisions: Iterable[Revision], encoding: Encoding, has_writing: Callable[[Page], bool]
) -> tuple[bytes, list[str]]:
    """The copy, and what the user should know about it. `has_writing` judges pictures that may be hidden."""
    flattened, hidden = [], []
    with _opened(document) as pdf:
        notes = [ATTACHMENTS] * scrubbing.remove_attachments(pdf)
        for index, revision in enumerate(revisions):
            editor = PageEditor(pdf, pdf.pages[index], revision, encoding)
            try:
                editor.edit(has_writing)
                hidden += [index] * editor.removed_hidden
            except (Tangled, np.linalg.LinAlgError, *MALFORMED):
                editor.flatten(revision.framing.applied(document.page(index, notes=False)))
                flattened.append(index)
        scrubbing.scrub(pdf)
        data = pictures.pdf_bytes(
            pdf, object_stream_mode=pikepdf.ObjectStreamMode.generate, min_version="1.5"
        )
    if flattened:
        notes.append(f"The print became a picture {on_pages(flattened)}, to be rid of the original strokes.")
    if hidden:
        notes.append(f"Hidden drawings were removed {on_pages(hidden)}, since they may be your writing.")
    return data, notes


def _opened(document: Document) -> pikepdf.Pdf:
    cause = "the PDF is too damaged to edit; print it to a new PDF, and protect that"
    try:
        pdf = pikepdf.open(document.path)
    except (pikepdf.PdfError, pikepdf.PasswordError) as error:
        raise DocumentError(document.path, cause) from error
    if len(pdf.pages) != len(document):
        pdf.close()
        raise DocumentError(document.path, cause)
    return pdf
