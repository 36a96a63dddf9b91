"""The one optimiser's parameters, and the four strengths."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path

from inkshield.errors import InkShieldError


@dataclass(frozen=True)
class Settings:
    """Lengths are in pixels of a word scaled to 64 px high. The defaults are Algorithm 1's."""

    steps: int = 80  # T
    budget: float = 16 / 255  # epsilon: the largest change of shade
    step_size: float = 2 / 255  # alpha; the other fields move by the same share of their limits
    decoy_percentile: float = 0.95  # rho
    attraction: float = 1.0  # Eq. 7's weights, the same for both components
    repulsion: float = 1.0
    perceptual_threshold: float = 0.005  # tau
    perceptual_weight: float = 1.0
    lpips: bool = True  # or a contrast measure that needs no download

    # Beyond the paper.
    pen_swell: float = 0.0  # how far the edges of all the page's strokes move apart, or together
    pen_tone: float = 0.0  # the share by which dark ink pales; pale ink darkens by a multiple of it
    smooth_shade: bool = False  # shade starts as another pen's would, and is smoothed against speckle
    shift: float = 0.0  # how far strokes move
    swell: float = 0.0  # like `pen_swell`, but from place to place
    tone: float = 0.0  # likewise
    page_share: float = 0.0  # how much a word is also repelled from the words like it on its page
    momentum: float = 0.0
    softness: float = 0.0  # 0 is Eq. 10's sign; more lets weak gradients take shorter steps
    jitter: float = 0.0  # how much the forger's crop varies, in word heights
    levelling: bool = False  # the forger is taken to restore the contrast, so that a mere fade earns nothing
    ensemble: bool = False  # whether encoders other than the generator's are aimed at too
    generator_share: float = 1.0  # the weight of the generator's own terms, against 1 for each other encoder

    # Eq. 8.
    generation_weight: float = 3.0
    texts: int = 4  # K
    sampling: float = 1.0  # the share of the generator's usual steps that a pseudo-generation takes

    # The published One-DM in place of the embedded generator.
    one_dm: Path | None = None
    vae: Path | None = None  # a folder with its autoencoder, which is otherwise downloaded

    def __post_init__(self) -> None:
        if self.vae and not self.one_dm:
            raise InkShieldError("An autoencoder is of use only with a One-DM checkpoint.")
        for field in fields(self):
            low, high = RANGES.get(field.name, (0, 1))
            if field.name not in ("one_dm", "vae") and not low <= getattr(self, field.name) <= high:
                raise InkShieldError(f"{field.name} must be between {low:g} and {high:g}.")

    @property
    def generator_weight(self) -> float:
        """A share of 0 leaves the generator out, unless it is One-DM or there is nothing else to aim at."""
        return self.generator_share or float(self.one_dm is not None or not self.ensemble)

    @property
    def reach(self) -> float:
        """The furthest that a stroke's edge can move."""
        return 2**0.5 * self.shift + self.swell + self.pen_swell

    @property
    def changes_pen(self) -> bool:
        return bool(self.pen_swell or self.pen_tone or self.smooth_shade)

    @property
    def moves_edges(self) -> bool:
        return self.reach > 0


RANGES: dict[str, tuple[float, float]] = {
    "steps": (1, 1000),
    "budget": (1 / 255, 64 / 255),
    "step_size": (0.1 / 255, 64 / 255),
    "decoy_percentile": (0.01, 1),
    "attraction": (0, 10),
    "repulsion": (0, 10),
    "perceptual_weight": (0, 100),
    "shift": (0, 3),
    "swell": (0, 2),
    "pen_swell": (0, 2),
    "pen_tone": (0, 0.5),
    "softness": (0, 10),
    "page_share": (0, 10),
    "jitter": (0, 0.25),
    "generation_weight": (0, 100),
    "texts": (1, 8),
}

# What the three quick strengths share.
_QUICK = Settings(
    steps=8,
    attraction=0.5,
    lpips=False,
    smooth_shade=True,
    page_share=3,
    momentum=0.7,
    softness=1,
    jitter=0.1,
    ensemble=True,
    generator_share=0,
    generation_weight=10,
    texts=1,
    sampling=0.1,
)
_BALANCED = replace(
    _QUICK,
    budget=2 / 255,
    step_size=0.7 / 255,
    perceptual_threshold=0.45,
    levelling=True,
    pen_swell=0.45,
    pen_tone=0.22,
    swell=0.12,
    tone=0.11,
)

STRENGTHS = {
    "light": replace(_QUICK, step_size=1 / 255, perceptual_threshold=0.15),
    "balanced": _BALANCED,
    "strong": replace(
        _BALANCED,
        steps=12,
        budget=5 / 255,
        step_size=1.3 / 255,
        perceptual_threshold=1,
        pen_swell=0.6,
        shift=1.0,
        swell=0.4,
        tone=0.23,
    ),
    "paper": Settings(),
}
DEFAULT_STRENGTH = "balanced"


def settings_for(strength: str | Settings) -> Settings:
    if isinstance(strength, Settings):
        return strength
    if strength not in STRENGTHS:
        raise InkShieldError(f"Unknown strength {strength!r}. Choose {', '.join(STRENGTHS)}.")
    return STRENGTHS[strength]
