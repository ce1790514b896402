"""Sentences that say why alpha is missing, or lower than it looks."""

from collections.abc import Sequence

from crowdtk.metrics.figures import Figure, written
from crowdtk.numeric.arrays import Floats

_LOPSIDED_SHARE = 0.8  # of the answers, for one label
_HIGH_RAW_AGREEMENT = 0.8
_LOW_ALPHA = 0.4
_CHANCE_ALPHA = 0.05  # This near to 0, alpha reads as "no better than chance".


def is_lopsided(uses: Floats) -> bool:
    """Whether one label is so common, beside some other, that chance agreement is very high."""
    return bool(_LOPSIDED_SHARE * uses.sum() <= uses.max(initial=0) < uses.sum())


def why_alpha_is_low(alpha: Figure, raw: Figure, uses: Floats, names: Sequence[str]) -> list[str]:
    """`uses` counts each label on the sites that are compared, and `names` describe the labels."""
    if raw["value"] is None and not uses.any():
        return ["No item has two answers, so agreement and reliability cannot be measured."]
    if alpha["value"] is None:
        return [
            "Agreement is 100%, because every answer that can be compared is the same. Alpha and "
            "kappa are undefined: they divide by the disagreement that chance would give, and with "
            "only one answer in use that is zero."
        ]
    if raw["value"] >= _HIGH_RAW_AGREEMENT and alpha["value"] < _LOW_ALPHA and names:
        commonest = names[int(uses.argmax())]
        return [
            f"Alpha is {written(alpha['value'], 'coefficient')} although raw agreement is "
            f"{written(raw['value'], 'share')}, because {written(uses.max() / uses.sum(), 'share')}"
            f" of the answers are {commonest} and chance alone would agree nearly as "
            "often. Alpha rests on the rarer labels, on which the annotators seldom agree."
        ]
    if alpha["value"] < -_CHANCE_ALPHA:
        return [
            "Alpha is below 0, so the annotators disagree more often than chance would. "
            "Some of them may read the labels the other way round."
        ]
    if alpha["value"] < _CHANCE_ALPHA:
        return ["Alpha is about 0, so the annotators agree no more often than chance would."]
    return []
