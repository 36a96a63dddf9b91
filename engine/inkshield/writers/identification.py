"""One check from start to end: sets copies aside, tells a signature from text, and weighs it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.sample import Sample, Tool
from inkshield.writers.described import rows_of, together
from inkshield.writers.evidence import Candidate, Identification, Kind, listed
from inkshield.writers.odd_samples import mixed_warning, name_samples, odd_text
from inkshield.writers.profiles import Profile, is_writing
from inkshield.writers.signatures.outline import ALIKE, COPIED, closeness, fit, outline
from inkshield.writers.signatures.recognition import (
    could_be_signature,
    is_signature_sized,
    original_of,
    same_thing,
    turns,
)
from inkshield.writers.signatures.verdict import weigh_signatures
from inkshield.writers.verdict import weigh

if TYPE_CHECKING:
    from inkshield.writers.model import WriterModel

MOST_SIGNATURES = 30  # in one check
MOST_FITS = 20  # known signatures that each questioned one is laid on, after a quick screening of all
MOST_SCREENED_FOR_COPIES = 200
MOST_UNRECOGNISED = 5  # more signatures than this are known for such by their repeating
Key = tuple[str, Tool]  # a writer's name, and the tool


@dataclass(frozen=True)
class Enrolled:
    """What a check needs from a library."""

    profiles: Mapping[Key, Profile]
    samples: Callable[[str], list[Sample]]  # of a writer
    owners: Callable[[str], list[str]]  # of the sample with this SHA-256
    codes: Callable[[Key], np.ndarray]  # of a profile's text

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.profiles))

    def ink(self, key: Key, kind: Kind) -> list[Sample]:
        signatures = set(self.profiles[key].signatures)
        own = (sample for sample in self.samples(key[0]) if sample.tool == key[1])
        return [sample for sample in own if (sample.sha256 in signatures) == (kind == "signature")]


def _resembled(samples: Sequence[Sample], enrolled: Enrolled) -> list[Key]:
    """Whose signatures at least half of the samples are, or imitate."""
    keys = [key for key, profile in enrolled.profiles.items() for _ in profile.signatures]
    if not keys or len(samples) > MOST_SIGNATURES:
        return []
    known = np.concatenate([profile.outlines for profile in enrolled.profiles.values()])
    asked = np.array([outline(sample) for sample in samples])
    votes: Counter[Key] = Counter()
    for own, close in zip(asked, closeness(asked, known), strict=True):
        nearest = np.argsort(-close)[:MOST_FITS]
        votes.update({keys[index] for index in nearest if fit(known[index], own).distance < ALIKE})
    return [key for key in enrolled.profiles if 2 * votes[key] >= len(samples)]


def _repeats(samples: Sequence[Sample], text: Sequence[Sample]) -> list[Sample]:
    """Known text that is mostly the questioned ink again: a signature that was enrolled only once, say."""
    if max(len(text), len(samples)) > MOST_UNRECOGNISED or not all(map(is_signature_sized, samples)):
        return []
    alike = [each for each in text if all(same_thing(each, sample) for sample in samples)]
    return alike if 2 * len(alike) >= len(text) else []


class _Check:
    def __init__(self, model: WriterModel, enrolled: Enrolled, samples: Sequence[Sample], kind: Kind | None):
        self._model, self._enrolled, self._kind = model, enrolled, kind
        self._samples, self._tool = samples, samples[0].tool
        self._described = model.describe(samples)
        self._rows = rows_of(self._described)
        self._letters = float(self._rows[:, -1].sum())
        self.known: dict[str, list[Sample]] = {}  # the ink that the result rests on, by writer

    def _as_signature(self, alike: dict[str, list[Sample]]) -> Identification:
        if len(self._samples) > MOST_SIGNATURES:
            raise InkShieldError(f"One check takes at most {MOST_SIGNATURES} signatures.")
        if not alike and all(turns(sample) < 1 for sample in self._samples):
            nobody = [Candidate(name, kind="signature") for name in self._enrolled.names]
            reason = "This is too slight for a signature."
            return Identification(
                "too_little_ink", reason, nobody, self._letters, self._tool, [], "signature"
            )
        self.known = alike
        signers = [
            name
            for (name, tool), profile in self._enrolled.profiles.items()
            if tool == self._tool and (profile.signatures or name in alike)
        ]
        return weigh_signatures(self._samples, self._enrolled.names, signers, alike, self._letters)

    def _as_text(self) -> Identification:
        enrolled, samples = self._enrolled, self._samples
        known = {
            name: profile.description
            for (name, tool), profile in enrolled.profiles.items()
            if tool == self._tool and profile.letters
        }
        questioned, tool = together(self._described), self._tool
        result = weigh(
            self._model, questioned, tool, enrolled.names, known, lambda name: enrolled.codes((name, tool))
        )
        if result.best is None:
            return result
        name = result.best.name
        self.known = {name: enrolled.ink((name, self._tool), "text")}
        if self._kind is None and (repeats := _repeats(samples, self.known[name])):
            return self._as_signature({name: repeats})
        if odd := odd_text(self._model, samples, self._rows):
            reason = (
                f"The ink may be by two people. Unlike the rest: {name_samples(odd, samples)}. "
                "Check each part by itself."
            )
            return replace(result, verdict="inconclusive", reason=reason, odd=[each.sha256 for each in odd])
        return result

    def run(self) -> Identification:
        result = self._weigh()
        if result.best and (name := result.best.name) in self.known:
            used = {sample.sha256 for sample in self.known[name]}
            if odd := used.intersection(self._enrolled.profiles[name, self._tool].odd):
                result.cautions.append(mixed_warning(name, self._enrolled.samples(name), odd))
        return result

    def _weigh(self) -> Identification:
        if self._kind == "text":
            return self._as_text()
        resembled = _resembled(self._samples, self._enrolled)
        if resembled or self._kind == "signature" or self._is_flourish():
            own_tool = [key for key in resembled if key[1] == self._tool]
            return self._as_signature({key[0]: self._enrolled.ink(key, "signature") for key in own_tool})
        return self._as_text()

    def _is_flourish(self) -> bool:
        """Not letters, but perhaps a signature that no one has enrolled."""
        return (
            len(self._samples) == 1
            and not is_writing(self._model, self._rows[0])
            and could_be_signature(self._samples[0])
        )


def _copied_from(sample: Sample, known: Mapping[str, list[Sample]], kind: Kind) -> list[str]:
    gap = COPIED if kind == "signature" else COPIED / 3  # a short word can come out nearly the same twice
    return [name for name, own in known.items() if original_of(sample, own[-MOST_SCREENED_FOR_COPIES:], gap)]


def identify(
    model: WriterModel, enrolled: Enrolled, samples: Sequence[Sample], kind: Kind | None
) -> Identification:
    """`kind` overrules what the ink is taken for."""
    if len({sample.tool for sample in samples}) > 1:
        raise InkShieldError("The samples mix stylus, mouse or touch ink. Check each kind by itself.")
    check = _Check(model, enrolled, samples, kind)
    result = check.run()
    exact = {sample: owners for sample in samples if (owners := enrolled.owners(sample.sha256))}
    screened = [sample for sample in samples[:MOST_SIGNATURES] if sample not in exact]
    copies = exact | {
        each: names for each in screened if (names := _copied_from(each, check.known, result.kind))
    }
    if not copies:
        return result

    owners = sorted({name for names in copies.values() for name in names})
    left_out = [sample.sha256 for sample in copies]
    if own := [sample for sample in samples if sample not in copies]:
        result = identify(model, enrolled, own, kind)
        caution = (
            f"Left out as no evidence: {name_samples(list(copies), samples)}, which is enrolled under "
            f"{listed(owners)}, or copies ink that is."
        )
        return replace(result, cautions=[caution, *result.cautions], left_out=left_out + result.left_out)
    reason = f"This is the enrolled sample, under {listed(owners)}. Ink is no evidence about itself."
    if len(exact) < len(copies):
        reason = (
            f"It follows a known sample of {listed(owners)} more closely than people repeat themselves. "
            "It may be replayed or traced, or that sample saved again, so it gets no ratio."
        )
    candidates = [Candidate(name, kind=result.kind) for name in enrolled.names]
    return Identification(
        "not_comparable",
        reason,
        candidates,
        result.letters,
        result.tool,
        [],
        result.kind,
        [],
        left_out,
        owners[0],
    )
