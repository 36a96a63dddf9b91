"""The two stages' parameters, and the four strengths."""

from __future__ import annotations

from dataclasses import InitVar, dataclass, replace
from pathlib import Path
from typing import Any

from inkshield.errors import InkShieldError


@dataclass(frozen=True)
class Disguise:
    """The stage that moves strokes. Lengths are in word heights."""

    decoy_percentile: float = 0.95  # Eq. 2's rho

    # The most by which the reshaping goes toward the decoy's `Proportions`.
    slant: float = 0.42
    width: float = 0.25
    zones: float = 0.18

    steps: int = 5
    reach: float = 0.045  # how far the warp may move a stroke
    rate: float = 0.45  # the share of that in the first step
    attraction: float = 0.1  # Eq. 7's pull toward the decoy, against 1 for the push from the writer
    stiffness: float = 5.0  # the weight of the warp's bending
    legibility: float = 0.1  # the weight of the recogniser's loss
    most_misreading: float = 1.5  # nats by which a word may read less surely than it did

    # A word whose cosine with its writer is still over `satisfied` goes further.
    satisfied: float = 0.25
    further_steps: int = 3
    further_reach: float = 0.07


@dataclass(frozen=True)
class Shield:
    """The stage that changes the shade of the strokes' edges. The defaults are the paper's Algorithm 1."""

    steps: int = 80  # T
    budget: float = 16 / 255  # epsilon: the largest change of shade
    step_size: float = 2 / 255  # alpha
    decoy_percentile: float = 0.95  # rho
    attraction: float = 1.0  # Eq. 7's weights, the same for both components
    repulsion: float = 1.0
    perceptual_threshold: float = 0.005  # tau
    perceptual_weight: float = 1.0
    lpips: bool = True  # or a contrast measure that needs no download

    # Eq. 8.
    generation_weight: float = 3.0
    texts: int = 4  # K
    sampling: float = 1.0  # the share of the generator's usual steps that a pseudo-generation takes
    generation_every: int = 1  # steps that share one gradient of Eq. 8

    # Beyond the paper: what lets a few steps do the work of many.
    page_share: float = 0.0  # how much a word is also repelled from the words like it on its page
    momentum: float = 0.0
    softness: float = 0.0  # 0 is Eq. 10's sign; more lets weak gradients take shorter steps

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise InkShieldError(f"{name} must be between {low:g} and {high:g}.")


RANGES: dict[str, tuple[float, float]] = {
    "steps": (1, 1000),
    "budget": (1 / 255, 64 / 255),
    "step_size": (0.1 / 255, 64 / 255),
    "decoy_percentile": (0.01, 1),
    "attraction": (0, 10),
    "repulsion": (0, 10),
    "perceptual_threshold": (0, 1),
    "perceptual_weight": (0, 100),
    "generation_weight": (0, 100),
    "texts": (1, 8),
    "sampling": (0, 1),
    "generation_every": (1, 1000),
    "page_share": (0, 10),
    "momentum": (0, 1),
    "softness": (0, 10),
}


@dataclass(frozen=True)
class Settings:
    """A strength: a disguise, a shield, or a disguise and then a shield."""

    stages: tuple[Disguise | Shield, ...] = (Shield(),)
    steps: InitVar[int | None] = None  # replaces the shield's

    # The published One-DM in place of the embedded generator.
    one_dm: Path | None = None
    vae: Path | None = None  # a folder with its autoencoder, which is otherwise downloaded

    def __post_init__(self, steps: int | None) -> None:
        if [type(stage) for stage in self.stages] not in ([Disguise], [Shield], [Disguise, Shield]):
            raise InkShieldError("The stages must be a disguise, a shield, or a disguise and then a shield.")
        if self.vae and not self.one_dm:
            raise InkShieldError("An autoencoder is of use only with a One-DM checkpoint.")
        stages = self.stages if steps is None else self.with_shield(steps=steps).stages
        object.__setattr__(self, "stages", tuple(stages))

    @property
    def shield(self) -> Shield:
        if not isinstance(last := self.stages[-1], Shield):
            raise InkShieldError("These settings have no shield.")
        return last

    def with_shield(self, **changes: Any) -> Settings:
        """With other numbers in the shield. A disguise takes its `decoy_percentile` too."""
        shared = {name: changes[name] for name in changes.keys() & {"decoy_percentile"}}
        before = (replace(stage, **shared) for stage in self.stages[:-1])
        return replace(self, stages=(*before, replace(self.shield, **changes)))


_LIGHT = Shield(
    steps=13,
    step_size=6 / 255,
    perceptual_threshold=0.5,
    lpips=False,
    generation_weight=1,
    texts=1,
    sampling=0.1,
    generation_every=13,
    page_share=1,
    momentum=0.7,
    softness=0.1,
)
# After a disguise, little is left for the shield to hide, so it is brief and slight.
_BRIEF = replace(_LIGHT, steps=2, budget=8 / 255)
_FURTHER = Disguise(
    slant=0.48,
    width=0.27,
    zones=0.2,
    reach=0.07,
    legibility=0.06,
    most_misreading=2.5,
    satisfied=0.15,
    further_reach=0.085,
)

STRENGTHS = {
    "balanced": Settings((Disguise(), _BRIEF)),
    "strong": Settings((_FURTHER, _BRIEF)),
    "light": Settings((_LIGHT,)),
    "paper": Settings((Shield(),)),
}
DEFAULT_STRENGTH = "balanced"


def settings_for(strength: str | Settings) -> Settings:
    if isinstance(strength, Settings):
        return strength
    if strength not in STRENGTHS:
        raise InkShieldError(f"Unknown strength {strength!r}. Choose {', '.join(STRENGTHS)}.")
    return STRENGTHS[strength]
