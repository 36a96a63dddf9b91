"""Removes what a PDF carries beside its pages, any of which can hold the original strokes.

Earlier revisions and unused objects need no work: only what the catalog reaches is ever written.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream


def _keys(names: str) -> frozenset[str]:
    return frozenset(f"/{name}" for name in names.split())


# Programs keep editable ink under keys of their own, so only the standard ones stay.
CATALOG_KEYS = _keys(
    "Type Version Extensions Pages PageLabels Names Dests ViewerPreferences PageLayout PageMode Outlines "
    "Threads OpenAction AA URI AcroForm StructTreeRoot MarkInfo Lang OutputIntents OCProperties"
)
PAGE_KEYS = _keys(
    "Type Parent Resources MediaBox CropBox BleedBox TrimBox ArtBox Contents Rotate Group B Dur Trans "
    "Annots AA StructParents Tabs UserUnit VP"
)
ANNOTATION_KEYS = _keys(
    "Type Subtype Rect Contents P NM M F AP AS Border C StructParent OC CA ca BM Lang T Popup RC "
    "CreationDate IRT Subj RT IT Open Name State StateModel A Dest H PA QuadPoints BS BE DA Q DS CL RD LE "
    "L IC LL LLE LLO Cap CP CO Measure Vertices Path InkList Sy Parent MK AA FT Kids TU TM Ff V DV RV Opt "
    "TI I MaxLen DR Lock SV RO OverlayText Repeat Rotate FixedPrint"
)
PICTURE_KEYS = _keys(
    "Type Subtype Length Filter DecodeParms Width Height ColorSpace BitsPerComponent Intent ImageMask "
    "Mask Decode Interpolate SMask SMaskInData Matte Name StructParent OC FormType BBox Matrix Resources "
    "Group StructParents"
)
NEVER_KEPT = _keys("Metadata PieceInfo Thumb AF EF RF Alternates OPI XFA EmbeddedFiles Templates")
ATTACHED = (Name.FileAttachment, Name.RichMedia, Name.Movie, Name.Sound, Name.Screen, Name("/3D"))


def keep_only(dictionary: Any, keys: frozenset[str] = frozenset()) -> None:
    for key in dictionary.keys() - keys - {"/Length"}:
        del dictionary[key]


def annotations_of(page: pikepdf.Page) -> list[Any]:
    listed: Any = page.get("/Annots")
    return [each for each in listed if isinstance(each, Dictionary)] if isinstance(listed, Array) else []


def remove_annotation(page: pikepdf.Page, annotation: Any) -> None:
    """Empties it too, since replies and tags can still refer to it."""
    if isinstance(popup := annotation.get("/Popup"), Dictionary):
        keep_only(popup)
    keep_only(annotation)
    page.Annots = Array(each for each in annotations_of(page) if each.keys())


def remove_attachments(pdf: pikepdf.Pdf) -> bool:
    """Whether there were any."""
    found = any("/EF" in each for each in _reached([pdf.Root]))
    for page in pdf.pages:
        for annotation in annotations_of(page):
            if annotation.get("/Subtype") in ATTACHED:
                remove_annotation(page, annotation)
                found = True
    return found


def scrub(pdf: pikepdf.Pdf) -> None:
    keep_only(pdf.trailer, _keys("Root Size"))  # the identifier would link the copy to the original
    keep_only(pdf.Root, CATALOG_KEYS)
    shown = []
    for page in pdf.pages:
        keep_only(page.obj, PAGE_KEYS)
        shown.append(page.get("/Resources"))
        for annotation in annotations_of(page):
            keep_only(annotation, ANNOTATION_KEYS)
            shown += [annotation.get(key) for key in ("/AP", "/MK", "/RO")]
    pages = {page.objgen for page in pdf.pages}
    for each in _reached([pdf.Root]):
        unwanted = NEVER_KEPT | {"/SigFlags"} | ({"/V"} if _is_signature(each.get("/V")) else set())
        keep_only(each, frozenset(each.keys() - unwanted))
        if each.get("/Type") == Name.Page and each.objgen not in pages:  # deleted, but still bookmarked
            keep_only(each)
        elif _is_picture(each):
            keep_only(each, PICTURE_KEYS)
    painted = {each.objgen for each in _reached(shown)}
    for each in _reached([pdf.Root]):
        if _is_picture(each) and each.objgen not in painted:
            keep_only(each)
            each.write(b"")


def _is_picture(each: Any) -> bool:
    """An image or a form. An annotation's form often doesn't say that it is one."""
    if not isinstance(each, Stream) or "/PatternType" in each or "/ShadingType" in each:
        return False
    return each.get("/Subtype") == Name.Image or "/BBox" in each


def _is_signature(value: Any) -> bool:
    return isinstance(value, Dictionary) and "/ByteRange" in value


def _reached(starts: list[Any]) -> Iterator[Any]:
    """Every dictionary and stream that these lead to. What the caller removes from one is not followed."""
    waiting, seen = list(starts), set()
    while waiting:
        each = waiting.pop()
        if not isinstance(each, Array | Dictionary | Stream) or each.objgen in seen:
            continue
        if each.is_indirect:
            seen.add(each.objgen)
        if isinstance(each, Array):
            waiting += list(each)
        else:
            yield each
            waiting += [value for _, value in each.items()]
