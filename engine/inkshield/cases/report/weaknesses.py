"""What weakens a finding. The sentences name no one, so that exhibits share them and all fit on page 1."""

from __future__ import annotations

from inkshield.cases.report.error_rates import NOT_MEASURED
from inkshield.cases.report.reported import Ratio, Reported
from inkshield.writers.evidence import ENOUGH_SIGNATURES, ENOUGH_TO_ENROL, LINE_OF_INK
from inkshield.writers.signatures.verdict import UNTIMED_CAUTION
from inkshield.writers.verdict import MOUSE_CAUTION

BY_CHANCE = "The more writers are compared, the likelier it is that one fits by chance."
TEXT_LIMIT = (
    "Text was weighed against another person's natural writing. Imitation and disguise were never tested, "
    "and would not be detected."
)
SIGNATURE_LIMIT = (
    "The signature method was tested on few signers, and on one tablet. A better forger than theirs may "
    "succeed more often. A signer who is ill, hurried or disguising may be taken for a forger. A replay of "
    "a genuine signature that is not among the known ones would pass as genuine."
)
# Each applies if its value is true.
Weaknesses = dict[str, object]


def _of_the_exhibit(item: Reported) -> Weaknesses:
    result, finding = item.result, item.findings[-1]
    return {
        "The questioned ink may be by two people.": result.odd,
        "Questioned ink that is the known ink, or a copy of it, was left out.": result.left_out,
        "Some writers have no ink of this kind. They were not compared, and are not ruled out.": (
            0 < finding.compared < finding.enrolled
        ),
        MOUSE_CAUTION: result.tool == "mouse",
        "The examiner, and not the program, chose whether the ink is text or a signature.": item.exhibit.kind,
        "An earlier version of the method gave another result, which the exhibit's page shows.": any(
            earlier.result.headline != result.headline for earlier in item.findings
        ),
    }


def _of_the_ratio(item: Reported, ratio: Ratio) -> Weaknesses:
    result, candidate = item.result, ratio.candidate
    days = {sample.written[:10] for sample in ratio.known}
    asked, theirs = ({sample.device for sample in ink} for ink in (item.questioned, ratio.known))
    of_text = {
        TEXT_LIMIT: True,
        f"There is little questioned ink: under {LINE_OF_INK} letters.": result.letters < LINE_OF_INK,
        f"There is less known ink than the advised {ENOUGH_TO_ENROL} letters.": candidate.letters
        < ENOUGH_TO_ENROL,
    }
    of_signatures = {
        SIGNATURE_LIMIT: True,
        UNTIMED_CAUTION: not candidate.timed,
        "The pressure runs quite unlike that in the known signatures. The ratio leaves pressure out.": (
            candidate.unusual_pressure
        ),
        f"There are fewer known signatures than the advised {ENOUGH_SIGNATURES}.": len(ratio.known)
        < ENOUGH_SIGNATURES,
    }
    return {
        "The support falls short of what the method needs to single out a writer.": (
            candidate.log10_lr > 0 and result.match != candidate.name
        ),
        "Another writer has as much support as the writer in question, or more.": (
            result.candidates[0].name != candidate.name
        ),
        "Some of the known ink is unlike the rest, and may be another person's.": ratio.known_is_mixed,
        **(of_text if candidate.kind == "text" else of_signatures),
        "The known ink is not all dated, so it may not show how the hand varies over time.": "" in days,
        "The known ink is from one day, so it doesn't show how the hand varies over time.": (
            len(days) == 1 and "" not in days
        ),
        "It is not recorded whether the questioned and the known ink come from one device.": ""
        in asked | theirs,
        "The questioned ink comes from another device than the known ink.": (
            "" not in asked | theirs and not asked <= theirs
        ),
        NOT_MEASURED: ratio.error_rates == NOT_MEASURED,
        f"The writer in question is the best supported of several. {BY_CHANCE}": ratio.by_search,
    }


def weaknesses(item: Reported) -> list[str]:
    found = _of_the_exhibit(item) | (_of_the_ratio(item, item.ratio) if item.ratio else {})
    return [sentence for sentence, applies in found.items() if applies]
