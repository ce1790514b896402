"""Sentences that say why an agreement figure is missing, or lower than it looks."""

from typing import Any

import numpy as np

from crowdtk.metrics.agreement.pairs import LEAST_SHARED_SITES
from crowdtk.metrics.annotators import Assessment
from crowdtk.metrics.marks import has_marks, has_spans
from crowdtk.tasks import CHOICES

_HIGH_RAW_AGREEMENT = 0.8
_LOW_ALPHA = 0.4
_CHANCE_ALPHA = 0.05  # This near to 0, alpha reads as "no better than chance".


def agreement_notes(figures: dict[str, Any], assessment: Assessment) -> list[str]:
    dataset, overall = assessment.consensus.dataset, figures["overall"]
    votes = dataset.layers[0].votes
    shared = np.bincount(votes.site)[votes.site] > 1
    if not shared.any():
        return ["No item has two answers, so agreement and reliability cannot be measured."]
    raw, alpha = (
        overall["raw_agreement"]["value"],
        overall.get("interval_alpha", overall["alpha"])["value"],
    )
    if alpha is None:
        return [
            "Agreement is 100%, because every answer that can be compared is the same. Alpha and "
            "kappa are undefined: they divide by the disagreement that chance would give, and with "
            "only one answer in use that is zero."
        ]
    notes = []
    if raw >= _HIGH_RAW_AGREEMENT and alpha < _LOW_ALPHA and dataset.task is not CHOICES:
        uses = np.bincount(votes.label[shared])
        commonest = dataset.layers[0].labels.names[uses.argmax()]
        noun = "tokens" if dataset.task.is_sequence else "answers"
        label = "outside any span" if has_spans(dataset) and not uses.argmax() else f"“{commonest}”"
        notes.append(
            f"Alpha is {round(alpha, 2) + 0.0:.2f} although raw agreement is {raw:.1%}, because "
            f"{uses.max() / uses.sum():.1%} of the {noun} are {label} and chance alone would "
            "agree nearly as often. Alpha rests on the rarer labels, on which the annotators "
            "seldom agree."
        )
    elif alpha < -_CHANCE_ALPHA:
        notes.append(
            "Alpha is below 0, so the annotators disagree more often than chance would. "
            "Some of them may read the labels the other way round."
        )
    elif alpha < _CHANCE_ALPHA:
        notes.append("Alpha is about 0, so the annotators agree no more often than chance would.")
    return [*notes, *_about_pairs(figures, assessment)]


def _about_pairs(figures: dict[str, Any], assessment: Assessment) -> list[str]:
    dataset, covers, notes = assessment.consensus.dataset, assessment.roles.covers, []
    unit = "tokens" if dataset.task.is_sequence else "items"
    if dataset.anonymous:
        notes.append("Anonymous votes count in the agreement, but name nobody to rank or to pair.")
    elif not any(pair["enough"] for pair in figures["pairs"]):
        notes.append(
            f"Cohen's kappa is not given: no two annotators share {LEAST_SHARED_SITES} {unit}, and "
            "on fewer it comes out far too low. Alpha is made for such sparse data."
        )
    if covers is not None and not covers.all() and has_marks(dataset):
        notes.append(
            "Some annotators cover only part of the labels. Raw agreement, alpha and kappa count "
            "their silence on the rest as disagreement; F1 does not."
        )
    return notes
