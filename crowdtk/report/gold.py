"""The consensus, the vote and each annotator against gold labels."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from statistics import correlation
from typing import Any

import numpy as np

from crowdtk.data.answers import Labelling
from crowdtk.data.consensus import Consensus
from crowdtk.metrics.figures import to_json
from crowdtk.metrics.glossary import metrics
from crowdtk.metrics.pairing import pair
from crowdtk.metrics.scores import score
from crowdtk.metrics.suspects import Profile
from crowdtk.numeric.arrays import sums
from crowdtk.tasks.interface.agreement import Assessment


def against_gold(
    assessment: Assessment, vote: Consensus, people: list[Profile], gold: Labelling
) -> dict[str, Any]:
    """The scores, and how well `reliability`, which never saw the gold, ranks the annotators."""
    consensus = assessment.consensus
    labelling = consensus.labelling()
    scores, voted = score(labelling, gold), score(vote.labelling(), gold)
    sign = -1 if metrics()[scores["metric"]].lower_is_better else 1
    of_all = _annotator_scores(assessment, labelling, gold) if consensus.dataset.is_by_item else {}
    named = (profile["annotator"] for profile in people)
    annotators = {name: of_all[name] for name in named if name in of_all}
    both = [
        (profile["reliability"], annotators[profile["annotator"]]["score"] * sign)
        for profile in people
        if profile["reliability"] is not None and profile["annotator"] in annotators
    ]
    return {
        "metric": scores["metric"],
        "items": scores["items"],
        "consensus": to_json(scores[scores["metric"]]),
        "vote": to_json(voted[scores["metric"]]),
        "annotators": annotators,
        "rank_correlation": _rank_correlation(both),
        "notes": scores["notes"],
    }


def _annotator_scores(
    assessment: Assessment, labelling: Labelling, gold: Labelling
) -> dict[str, dict[str, Any]]:
    """Each annotator's score, on what they saw of the gold and on the types that they cover."""
    dataset, pairs = assessment.consensus.dataset, pair(labelling, gold)
    truth = {
        ours.item: true for ours, true in zip(pairs.predicted, pairs.gold, strict=True) if ours
    }
    scored = dataset.take(np.flatnonzero([item in truth for item in dataset.corpus.ids]))
    answers = list(scored.answers())
    if not answers:
        return {}
    seen = [pairs.scoring.as_seen(truth[answer.item], answer) for answer in answers]
    found = replace(pairs, gold=seen, predicted=answers).tally()
    who, covers = scored.answered()[1], assessment.covers
    if covers is not None:
        found = found.within(dataset.label_names, covers[who])
    parts = found.terms()
    size = len(dataset.annotators)
    columns = (sums(who, size, each).tolist() for each in (None, *parts.T))
    return {
        name: {"score": to_json(hits / trials), "items": int(items)}
        for name, items, hits, trials in zip(dataset.annotators, *columns, strict=True)
        if trials
    }


def _rank_correlation(pairs: list[tuple[float, float]]) -> float | None:
    """Spearman's, where there are enough annotators for it to mean something."""
    if len(pairs) < 3:
        return None
    ranks: list[list[float]] = []
    for column in zip(*pairs, strict=True):
        ordered = sorted(column)
        if ordered[0] == ordered[-1]:
            return None
        ranks.append([bisect_left(ordered, each) + bisect_right(ordered, each) for each in column])
    return to_json(correlation(*ranks))
