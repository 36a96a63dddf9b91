"""A strength is a list of stages."""

from dataclasses import replace

import pytest

from inkshield import STRENGTHS, InkShieldError, Settings
from inkshield.analysis import analyse
from inkshield.devices import CPU
from inkshield.documents import Page
from inkshield.protection.protector import Protector
from inkshield.protection.settings import Disguise, Shield


def test_the_documented_replace_sets_the_shields_steps_and_nothing_else(tmp_path):
    disguise, shield = STRENGTHS["strong"].stages
    longer = replace(STRENGTHS["strong"], steps=40)
    assert replace(longer, one_dm=tmp_path).stages == (disguise, replace(shield, steps=40))


def test_both_stages_share_the_decoys_percentile_and_only_that():
    disguise, shield = STRENGTHS["balanced"].with_shield(decoy_percentile=0.5, attraction=2).stages
    assert disguise == Disguise(decoy_percentile=0.5)
    assert (shield.decoy_percentile, shield.attraction) == (0.5, 2)


@pytest.mark.parametrize("stages", [(), (Shield(), Disguise()), (Disguise(), Disguise())])
def test_stages_that_would_protect_nothing_or_undo_each_other_are_refused(stages):
    with pytest.raises(InkShieldError, match="stages"):
        Settings(stages)


def test_a_disguise_runs_alone_and_reports_all_the_way(note):
    page, done = Page(note[:130]), []
    protector = Protector(Settings((Disguise(steps=1, further_steps=0),)), CPU)
    copy = protector.protect(page, analyse(page), lambda share, *_: done.append(share))
    assert abs(copy.pixels.astype(int) - page.pixels).max() > 64
    assert done == sorted(done) and 0.5 < done[-1] <= 1
