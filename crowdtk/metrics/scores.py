"""How well predictions agree with the gold: the object that `evaluate --json` prints."""

from typing import Any

from crowdtk.data.answers import Labelling
from crowdtk.errors import DataError, counted
from crowdtk.metrics.label_scores import label_details, label_figures, label_notes
from crowdtk.metrics.outcomes import Outcomes, outcomes
from crowdtk.metrics.pairing import PairedItems, has_labels, pair
from crowdtk.metrics.rating_errors import RatingErrors, rating_errors
from crowdtk.metrics.resampling import difference, share
from crowdtk.metrics.span_pairs import is_recut
from crowdtk.tasks import RATINGS, Task

FEW_ITEMS = 10  # below this, resampling the items says little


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
    is_rated = RATINGS in (predicted.task, gold.task)
    lacking = "scored as the middle of the gold's range" if is_rated else "counted as wrong"
    missing, notes = (
        len(pairs.missing),
        _coverage_notes(pairs, "predictions", lacking, skip_missing),
    )
    if rivals is not None:
        notes += _coverage_notes(rivals, "other predictions", lacking, skip_missing)
    if skip_missing:
        pairs, rivals = _present(pairs, rivals or pairs), rivals and _present(rivals, pairs)
    found = compared(pairs, predicted.task, gold.task)
    result: dict[str, Any] = {
        "task": found.kind,
        "metric": found.metric,
        **figures(found),
        "items": found.n_items,
        "missing": missing,
        "unscored": pairs.unscored,
        "matched_by": pairs.matched_by,
    }
    if resamples and found.n_items < FEW_ITEMS:
        notes.append(f"the intervals rest on {counted(found.n_items, 'item')} and mean little")
    if isinstance(found, Outcomes):
        result |= label_details(found, resamples, seed)
        notes += label_notes(found)
    elif resamples:
        result["intervals"] = found.intervals(resamples, seed)
    if against is not None and rivals is not None:
        other = compared(rivals, RATINGS if is_rated else against.task, gold.task).ratio()
        result["against"] = {
            found.metric: float(share(*other.sum(axis=0))),
            "difference": difference(found.ratio(), other, max(resamples, 1000), seed),
        }
    return result | {"notes": notes}


def compared(pairs: PairedItems, predicted: Task, gold: Task) -> Outcomes | RatingErrors:
    """As numbers if either side holds ratings, and otherwise as labels."""
    if RATINGS in (predicted, gold):
        return rating_errors(pairs)
    return outcomes(pairs, predicted, gold)


def figures(found: Outcomes | RatingErrors) -> dict[str, Any]:
    """The overall figures alone."""
    if isinstance(found, RatingErrors):
        return found.figures()
    return label_figures(found)


def _present(pairs: PairedItems, others: PairedItems) -> PairedItems:
    """Only the items that both have a prediction for."""
    both = zip(pairs.predicted, others.predicted, strict=True)
    kept = [index for index, answers in enumerate(both) if all(answers)]
    if not kept:
        raise DataError("the two sets of predictions share no gold item", "check their ids")
    return pairs.take(kept)


def _coverage_notes(pairs: PairedItems, name: str, lacking: str, skip_missing: bool) -> list[str]:
    notes = []
    if missing := pairs.missing:
        shown = ", ".join(missing[:3]) + (", ..." if missing[3:] else "")
        fate = "left out" if skip_missing else lacking
        notes.append(f"the {name} lack {counted(len(missing), 'gold item')} ({shown}): {fate}")
    if null := sum(ours is not None and not has_labels(ours) for ours in pairs.predicted):
        notes.append(f"the {name} have no label for {counted(null, 'gold item')}: {lacking}")
    both = zip(pairs.predicted, pairs.gold, strict=True)
    if recut := sum(ours is not None and is_recut(ours, gold) for ours, gold in both):
        items = counted(recut, "item")
        notes.append(f"the {name} and the gold tokenise {items} differently: compared by character")
    if pairs.matched_by == "text":
        notes.append(f"the {name} and the gold share no ids or order, so they are matched by text")
    return notes
