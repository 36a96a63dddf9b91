"""Signatures, on made-up ones."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkshield import InkShieldError, Sample, WriterLibrary, compare_ink
from inkshield.ink.sample import PRESSURE, TIME
from inkshield.lab.bench.signatures import equal_error_rate
from inkshield.lab.data.signatures import TABLETS
from inkshield.lab.train.signatures import Trials, count_errors, cross_validate
from inkshield.writers.signatures.recognition import repeated
from inkshield.writers.signatures.references import References


@pytest.fixture(scope="module")
def signers(sign):
    with WriterLibrary(":memory:") as library:
        for number, name in enumerate(("Ada", "Bo")):
            library.enrol(name, [sign(number, attempt) for attempt in range(5)])
        yield library


def changed(sample, channel, values):
    points = sample.points.copy()
    points[:, channel] = values
    return replace(sample, points=points)


@pytest.mark.parametrize(("number", "name"), [(0, "Ada"), (1, "Bo")])
def test_a_genuine_signature_is_named_and_a_forgery_is_not(signers, sign, number, name):
    genuine, forged = signers.identify(sign(number, 9)), signers.identify(sign(number, 9, forged=True))
    assert (genuine.kind, genuine.match) == ("signature", name)
    assert "genuine signature over an imitation" in genuine.candidates[0].wording
    assert genuine.candidates[1].wording == "a different signature from theirs"
    assert (forged.kind, forged.verdict, forged.candidates[0].name) == ("signature", "none", name)
    assert "an imitation over" in forged.reason


@pytest.mark.parametrize("tablet", TABLETS)
def test_the_tablet_does_not_matter(signers, sign, tablet):
    for forged, verdict in ((False, "match"), (True, "none")):
        assert signers.identify(TABLETS[tablet](sign(0, 8, forged))).verdict == verdict


def test_a_tablets_pressure_response_does_not_matter_but_another_course_withholds_the_name(signers, sign):
    sample = sign(0, 7)
    pressure = sample.points[:, PRESSURE]
    for response in (0.3 * pressure**3, np.nan):
        assert (
            signers.identify(changed(sample, PRESSURE, response)).candidates
            == signers.identify(sample).candidates
        )
        assert signers.identify(changed(sample, PRESSURE, response)).match == "Ada"
    result = signers.identify(changed(sample, PRESSURE, 1 - pressure))
    assert result.verdict == "inconclusive"
    assert "pressure" in result.cautions[0]


@settings(max_examples=8)
@given(st.floats(-180, 180), st.floats(0.01, 100), st.floats(0.5, 3))
def test_a_replay_or_a_tracing_is_flagged_and_gets_no_ratio(signers, sign, degrees, scale, slowing):
    points = sign(0, 2).points.copy()
    z = (
        (points[:, 0] + 1.1j * points[:, 1] + np.sin(np.arange(len(points)) / 5))
        * scale
        * np.exp(1j * np.radians(degrees))
    )
    points[:, 0], points[:, 1], points[:, TIME] = z.real, z.imag, points[:, TIME] * slowing
    result = signers.identify(replace(sign(0, 2), points=points))
    assert (result.verdict, result.copied_from, result.best) == ("not_comparable", "Ada", None)
    assert "replayed or traced" in result.reason


def test_without_timestamps_no_one_is_named(signers, sign):
    result = signers.identify(changed(sign(0, 7), TIME, np.nan))
    assert (result.verdict, result.best.timed) == ("inconclusive", False)
    assert 0 < result.best.log10_lr < 1
    assert "never that a signature is genuine" in result.cautions[0]


@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_known_signatures_name_no_one(sign, count):
    known = [sign(0, attempt) for attempt in range(count)]
    genuine, forged = (compare_ink(known, sign(0, 9, forged)) for forged in (False, True))
    assert (genuine.kind, genuine.verdict) == ("signature", "inconclusive")
    assert genuine.best.log10_lr > 0 > forged.best.log10_lr
    assert "It takes 3" in genuine.cautions[0]


def test_copies_of_one_signature_are_one_reference(sign):
    known = [changed(sign(0, 0), 0, sign(0, 0).points[:, 0] + shift) for shift in range(5)]
    assert len(compare_ink(known, sign(0, 9)).best.references) == 1


def test_signatures_and_text_of_one_writer_are_kept_apart(library, hands, sign):
    before = library.identify(hands["Alder"][:8])
    for attempt in range(4):  # one at a time, as on the pad
        library.enrol("Alder", sign(0, attempt))
    assert [each.kind for each in library.specimens("Alder")] == ["text"] * 20 + ["signature"] * 4
    assert library.identify(hands["Alder"][:8]) == before
    assert library.identify(sign(0, 9)).match == "Alder"
    forged = library.identify(sign(0, 9, forged=True))
    assert forged.verdict == "not_comparable"  # the other three enrolled no signature
    assert [each.compared for each in forged.candidates] == [True, False, False, False]


def test_the_user_can_overrule_the_kind(signers, sign, hands):
    assert signers.identify(sign(0, 9), "text").best is None
    assert signers.identify(hands["Alder"][0], "signature").verdict == "none"
    assert signers.identify(hands["Alder"][:8]).verdict == "not_comparable"
    with WriterLibrary(":memory:") as library:
        library.enrol("Ada", [sign(0, attempt) for attempt in range(3)])
        library.set_kind("Ada", sign(0, 1).sha256, "text")
        assert [each.kind for each in library.specimens("Ada")] == ["signature", "text", "signature"]
        with pytest.raises(InkShieldError, match="text or signature"):
            library.identify(sign(0, 9), "letter")


def test_a_forgery_among_genuine_signatures_is_pointed_out(signers, sign):
    forged = sign(0, 9, forged=True)
    result = signers.identify([sign(0, 7), forged, sign(0, 8)])
    assert (result.verdict, result.odd) == ("inconclusive", [forged.sha256])
    assert "sample 2 of 3" in result.reason


@pytest.mark.parametrize("wrong", [(0, 9, True), (1, 9, False)], ids=["forged", "another's"])
def test_a_wrong_signature_among_the_known_is_pointed_out(signers, sign, wrong):
    assert signers.odd_warning("Ada") is None
    with WriterLibrary(":memory:") as library:
        library.enrol("Ada", [sign(0, 0), sign(0, 1), sign(*wrong), sign(0, 2), sign(0, 3)])
        assert "sample 3 of 5" in library.odd_warning("Ada")


def test_a_stray_tap_or_a_clock_in_seconds_makes_no_forger(signers, sign):
    sample = sign(0, 7)
    for strokes in ([[(-900, 0, -100, 0.5)], *sample.strokes], [*sample.strokes, [(9, 9, 9000, 0.5)]]):
        assert signers.identify(Sample.of(strokes)).candidates == signers.identify(sample).candidates
    assert signers.identify(changed(sample, TIME, sample.points[:, TIME] / 1000)).verdict == "inconclusive"
    assert signers.identify(Sample.of([[(1, 1)]]), "signature").verdict == "too_little_ink"


def test_ordinary_words_and_a_copied_out_list_are_not_signatures(hands, sign):
    text = [replace(word, source="") for words in hands.values() for word in words]
    assert repeated(text + [sign(0, attempt) for attempt in range(3)]).tolist() == [False] * 140 + [True] * 3
    copied_out = [sign(word, attempt) for word in range(4) for attempt in range(3)]
    signed = [replace(sign(9, attempt), source=f"{attempt}.svc") for attempt in range(3)]
    assert not repeated(copied_out).any()
    assert repeated(copied_out + signed).tolist() == [False] * 12 + [True] * 3


def test_the_difference_is_found_where_it_is(sign):
    sample = sign(0, 9)
    bump = 60 * np.exp(-(((np.arange(len(sample.points)) - 170) / 6) ** 2))
    references = References([sign(0, attempt) for attempt in range(5)], timed=True)
    differences = references.measure(changed(sample, 1, sample.points[:, 1] + bump)).differences
    assert abs(differences.argmax() - 170) < 12


point = st.tuples(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6), st.floats(0, 1e7))


@settings(max_examples=40)
@given(st.lists(st.lists(point, min_size=1, max_size=12), min_size=1, max_size=4), st.booleans())
def test_any_ink_can_be_measured(sign, strokes, timed):
    assert np.isfinite(References([sign(0, 0)], timed).measure(Sample.of(strokes)).terms).all()


def test_the_calibration_is_fitted_without_the_signer_it_judges():
    rng, rows = np.random.default_rng(0), np.arange(1200)
    genuine, signer = rows % 3 == 0, rows // 60
    trials = Trials(rng.normal(3.0 * genuine)[:, None], genuine, signer, rows % 2)
    ratios, named = cross_validate(trials, trials, True, 5)
    errors = count_errors(genuine, ratios, named)
    assert errors.forged_named < 0.02 < 0.5 < errors.genuine_named
    assert equal_error_rate(genuine, ratios) == pytest.approx(0.067, abs=0.02)  # of normals 3 apart
    mislabelled = replace(trials, genuine=genuine ^ (signer == 0))
    again = cross_validate(mislabelled, trials, True, 5)[0]
    assert np.array_equal(again[signer == 0], ratios[signer == 0]) and not np.array_equal(again, ratios)
