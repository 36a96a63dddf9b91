"""The report's last pages: the known ink, the log, the method, and the place to sign."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from inkshield.cases.case import Case
from inkshield.cases.exhibits import KeptFile
from inkshield.cases.report.markup import Section, file_facts, join, long_table, small, tag, when
from inkshield.cases.report.reported import Reported
from inkshield.cases.report.summary import LONGEST_DETAIL, detail_facts
from inkshield.writers.evidence import SCALE, counted, ratio_text
from inkshield.writers.library import Specimen

SIGNATURE_METHOD = (
    " The questioned signature is aligned in time with each known one (dynamic time warping). Its "
    "differences in shape, rhythm, fluency, pen lifts and duration are weighed against how much the known "
    "ones differ among themselves, through a calibration on genuine signatures and skilled forgeries. Size, "
    "angle and pressure don't enter the ratio."
)
TEXT_METHOD = (
    " A neural network (CMAE) reads the pen's path and relative speed, and scores how alike two inks are. It "
    "doesn't use size, pressure or meaning. The score becomes a ratio through a calibration, by amount of "
    "ink, on {} people who took no part in its training. It is lowered where most of those searched "
    "resemble the ink. Nearly all of the people in the calibration wrote on one day and one device, so real "
    "cases can be harder.\n"
)
HASHES = (
    "Each file's SHA-256 is that of its original bytes, as sha256sum gives it. The case keeps those bytes, "
    "and each exhibit's were checked against its hash for this report. Ink in another program's file is "
    "assumed to be by stylus."
)


def _known_rows(
    name: str, own: Sequence[Specimen], files: dict[str, KeptFile], used: set[str]
) -> Iterator[tuple[str, ...]]:
    """A row for each file and kind of ink. `used` are the samples behind the writer's reported ratios."""
    counts: dict[tuple[KeptFile | str, str, str], int] = defaultdict(int)
    for each in own:
        sample = each.sample
        facts = f" by {sample.tool}" + f", on {sample.device}" * bool(sample.device)
        facts += f", written {sample.written[:10]}" * bool(sample.written) + ", unlike the rest" * each.odd
        facts += "; not used in a reported ratio" * (bool(used) and sample.sha256 not in used)
        noun = "signature" if each.kind == "signature" else "text sample"
        counts[files.get(sample.sha256) or sample.source or "the pad", noun, facts] += 1
    for (file, noun, facts), count in counts.items():
        copied = f"{file}; copied from a library, which keeps no files to hash"
        yield name, counted(count, noun) + facts, file_facts(file) if isinstance(file, KeptFile) else copied


def known_ink(
    case: Case, items: Sequence[Reported], specimens: Callable[[str], list[Specimen]]
) -> list[Section]:
    files = case.known_files()
    used: dict[str, set[str]] = defaultdict(set)
    for ratio in filter(None, (item.ratio for item in items)):
        used[ratio.candidate.name] |= {sample.sha256 for sample in ratio.known}
    names = [writer.name for writer in case.library.writers()]
    rows = [row for name in names for row in _known_rows(name, specimens(name), files, used[name])]
    intro = "Every known sample in the case. That each is by the person named is taken as given."
    return [
        Section(small(html))
        for html in long_table("Known ink", intro, rows, ("Writer", "Ink", "File"), [80, 130])
    ]


def log(case: Case) -> list[Section]:
    rows = [(when(each.time), tag("b", each.text) if each.correction else each.text) for each in case.log()]
    parts = long_table("Log", "Times are by the examiner's computer.", rows, ("Time", "What was done"), [160])
    return [Section(small(html)) for html in parts]


def closing(case: Case, items: Sequence[Reported]) -> Section:
    details, model, kinds = case.details(), case.library.model, {item.result.kind for item in items}
    parts = [tag("h2", "Method"), tag("p", f"{case.method}.")]
    if "text" in kinds:
        weights = small(f"SHA-256 of the text model: {model.sha256}", element="span")
        parts.append(tag("p", tag("b", "Text."), TEXT_METHOD.format(model.calibration.writers), weights))
    if "signature" in kinds:
        parts.append(tag("p", tag("b", "Signatures."), SIGNATURE_METHOD))
    scale = ", ".join(f"{words} from {ratio_text(start)}" for start, words in reversed(SCALE))
    ratios = (
        "A likelihood ratio says how many times as probable the ink is under one proposition as under the"
    )
    parts += [tag("p", f"{ratios} other. Support is called {scale}."), tag("p", HASHES)]
    long = [f"{key}: {value}" for key, value in detail_facts(details).items() if len(value) > LONGEST_DETAIL]
    if notes := [*long, *filter(None, [details.notes])]:
        parts += [tag("h2", "Notes"), *(tag("p", note) for note in notes)]
    lines = f"{details.examiner}\n\n\nSignature: {'_' * 36}  Date: {'_' * 18}"
    return Section(join(*parts, tag("h2", "Examiner"), tag("p", lines)))
