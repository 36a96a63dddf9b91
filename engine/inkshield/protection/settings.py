"""The one optimiser's parameters, and the four strengths."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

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
    shift: float = 0.0  # how far strokes move
    swell: float = 0.0  # how far their edges move apart or together
    tone: float = 0.0  # the share by which ink darkens or pales
    page_share: float = 0.0  # how much a word is also repelled from the words like it on its page
    momentum: float = 0.0
    softness: float = 0.0  # 0 is Eq. 10's sign; more lets weak gradients take shorter steps
    jitter: float = 0.0  # how much the forger's crop varies, in word heights

    def __post_init__(self) -> None:
        for field in fields(self):
            low, high = RANGES.get(field.name, (0, 1))
            if not low <= getattr(self, field.name) <= high:
                raise InkShieldError(f"{field.name} must be between {low:g} and {high:g}.")

    @property
    def moves_edges(self) -> bool:
        return self.shift > 0 or self.swell > 0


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
    "softness": (0, 10),
    "page_share": (0, 10),
    "jitter": (0, 0.25),
}

_BALANCED = Settings(
    steps=14,
    step_size=4 / 255,
    attraction=0.5,
    perceptual_threshold=0.15,
    lpips=False,
    shift=1.0,
    swell=0.5,
    tone=0.18,
    page_share=3,
    momentum=0.7,
    softness=1,
    jitter=0.1,
)

STRENGTHS = {
    "light": replace(_BALANCED, steps=8, step_size=6 / 255, softness=0.3, shift=0, swell=0, tone=0),
    "balanced": _BALANCED,
    "strong": replace(
        _BALANCED, steps=24, step_size=3 / 255, perceptual_threshold=0.4, shift=1.6, swell=0.75, tone=0.25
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
