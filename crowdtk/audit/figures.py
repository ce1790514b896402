"""The estimates of an audit, in the units and under the names that users see."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdtk.audit.checks import Checks
from crowdtk.audit.intervals import Moments, moment_terms, whole_ratio
from crowdtk.audit.result import AnnotatorFigure, Audit, CurvePoint, Figure
from crowdtk.audit.tallies import Tallier
from crowdtk.data.answers import Answer
from crowdtk.data.consensus import Consensus
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.tokens.answer import Tags


def overall(checks: Checks, tallier: Tallier) -> dict[str, Figure]:
    return {
        name: _figure(checks.ratio(name, np.zeros(1))[:, 0] * tallier.range_of(name))
        for name in checks.sample.ratios
    }


def curve(checks: Checks, tallier: Tallier, cuts: Floats) -> tuple[CurvePoint, ...]:
    """The main figure at each cut that accepts some of the sample."""
    estimates = checks.ratio(tallier.metric, cuts).T * tallier.range_of(tallier.metric)
    shares = checks.accepted(cuts) / checks.n_items
    rows = zip(cuts.tolist(), shares.tolist(), checks.checked(cuts), estimates, strict=True)
    return tuple(
        CurvePoint(cut, share, int(checked), *_figure(estimate))
        for cut, share, checked, estimate in rows
        if checked
    )


def quantities(audit: Audit, checks: Checks, tallier: Tallier, consensus: Consensus) -> Audit:
    """The audit with the true shares, span counts or mean rating, and the consensus's own."""
    totals, own = checks.totals(), tallier.predicted(consensus, chosen=True).sum(axis=0)
    size = consensus.dataset.corpus.n_sites
    if tallier.scale is not None:
        mean = _figure(totals[:, 0] * tallier.unit / size)
        audit = replace(audit, figures={**audit.figures, "mean_rating": mean})
        totals, own = totals[:, 1:], own[1:]
    seen = checks.sample.true.sum(axis=0)[len(checks.sample.true.T) - len(own) :]
    totals, unit = np.maximum(totals, seen), 1 if tallier.counts_spans else size
    if not tallier.counts_spans:
        totals = totals.clip(max=size) / size
    found = dict(zip(tallier.labels, map(_figure, totals.T), strict=True))
    audit = replace(audit, in_consensus=dict(zip(found, (own / unit).tolist(), strict=True)))
    return replace(audit, counts=found) if tallier.counts_spans else replace(audit, shares=found)


def annotator_figures(
    tallier: Tallier, sample: Ints, truth: Sequence[Answer]
) -> dict[str, AnnotatorFigure]:
    """The main figure of each annotator on all their items, from those that are in the sample."""
    dataset, size = tallier.dataset, len(tallier.dataset.annotators)
    checked, trusted = dataset.take(sample), dataset.layers[0].trusted
    checked = checked.keep_votes(~trusted[checked.layers[0].votes.annotator])
    (item, annotator), answers = checked.answered(), list(checked.answers())
    if not answers:
        return {}
    true = [_as_far_as_seen(truth[at], each) for at, each in zip(item, answers, strict=True)]
    terms = moment_terms(tallier.ratios(answers, true)[tallier.metric])
    seen = Moments(*(sums(annotator, size, each) for each in terms))
    others = sums(dataset.answered()[1], size) - seen.items
    estimates = whole_ratio(seen, others, seen.a, seen.b) * tallier.range_of(tallier.metric)
    return {
        name: AnnotatorFigure(*_figure(estimate), int(items))
        for name, estimate, items in zip(dataset.annotators, estimates.T, seen.items, strict=True)
        if items and name not in dataset.anonymous
    }


def _as_far_as_seen(truth: Answer, answer: Answer) -> Answer:
    """The truth without the tokens that the annotator was not shown."""
    if not (truth.labels and answer.labels) or len(truth.labels) != len(answer.labels):
        return truth
    both = zip(truth.labels, answer.labels, strict=True)
    return replace(truth, value=Tags([None if given is None else true for true, given in both]))


def _figure(estimate: Floats) -> Figure:
    value, low, high = estimate.tolist()
    return Figure(value, (low, high))
