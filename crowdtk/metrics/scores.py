"""How well predictions agree with the gold: the object that `evaluate --json` prints."""

from typing import Any

import numpy as np

from crowdtk.data.answers import Labelling
from crowdtk.errors import Caution, DataError, counted
from crowdtk.metrics.pairing import PairedItems, pair
from crowdtk.metrics.resampling import difference

FEW_ITEMS = 10  # below this, resampling the items says little
_LEAST_PERMUTATIONS = 1000


def score(
    predicted: Labelling,
    gold: Labelling,
    resamples: int = 0,
    seed: int = 0,
    *,
    against: Labelling | None = None,
    skip_missing: bool = False,
) -> dict[str, Any]:
    """Score the items that the gold labels; `metric` names the main figure.

    `resamples` adds bootstrap intervals, and `against` a paired test with other predictions.
    A gold item without a prediction is wrong, or with `skip_missing` is left out.
    """
    pairs = pair(predicted, gold)
    rivals = None if against is None else pair(against, gold)
    missing, notes = int((~pairs.found).sum()), _coverage_notes(pairs, "predictions", skip_missing)
    if rivals is not None:
        notes += _coverage_notes(rivals, "other predictions", skip_missing)
    if skip_missing:
        pairs, rivals = _present(pairs, rivals or pairs), rivals and _present(rivals, pairs)
    tally = pairs.tally()
    metric = tally.metric
    result: dict[str, Any] = {
        "task": tally.kind,
        "metric": metric.name,
        **tally.figures(),
        "items": len(pairs),
        "missing": missing,
        "unscored": pairs.unscored,
        "matched_by": pairs.matched_by,
        **tally.details(resamples, seed),
    }
    if resamples and len(pairs) < FEW_ITEMS:
        notes.append(f"the intervals rest on {counted(len(pairs), 'item')} and mean little")
    notes += tally.notes("predictions")
    if rivals is not None:
        other = pairs.scoring.tally(rivals)
        notes += other.notes("other predictions")
        terms, repeats = other.terms(), max(resamples, _LEAST_PERMUTATIONS)
        result["against"] = {
            metric.name: float(metric.of(terms.sum(axis=0))),
            "difference": difference(tally.terms(), terms, metric.of, repeats, seed),
        }
    return result | {"notes": notes}


def _present(pairs: PairedItems, others: PairedItems) -> PairedItems:
    """Only the items that both have a prediction for."""
    kept = np.flatnonzero(pairs.found & others.found).tolist()
    if not kept:
        raise DataError("the two sets of predictions share no gold item", "check their ids")
    return pairs.take(kept)


def _coverage_notes(pairs: PairedItems, side: str, skip_missing: bool) -> list[str]:
    notes, unanswered = list[str](), pairs.scoring.unanswered
    if missing := pairs.missing:
        shown = ", ".join(missing[:3]) + (", ..." if missing[3:] else "")
        fate = "left out" if skip_missing else unanswered
        items = counted(len(missing), "gold item")
        notes.append(Caution(f"the {side} lack {items} ({shown}): {fate}"))
    if null := int((~pairs.answered).sum()) - len(missing):
        items = counted(null, "gold item")
        notes.append(Caution(f"the {side} have no label for {items}: {unanswered}"))
    if pairs.matched_by == "text":
        notes.append(f"the {side} and the gold share no ids or order, so they are matched by text")
    return notes
