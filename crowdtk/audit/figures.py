"""The estimates of an audit, in the units and under the names that users see."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdtk.audit.checks import GoldChecks
from crowdtk.audit.groups import Groups
from crowdtk.audit.intervals import Moments, moment_terms, whole_ratio
from crowdtk.audit.result import AnnotatorFigure, Audit, CurvePoint, Figure
from crowdtk.data.answers import Answer
from crowdtk.data.consensus import Consensus
from crowdtk.numeric.arrays import Floats, Ints, keyed, sums
from crowdtk.tasks.interface.scoring import Auditor


def overall(checks: GoldChecks, auditor: Auditor) -> dict[str, Figure]:
    return {
        name: _figure(checks.ratio(name, np.zeros(1))[:, 0] * auditor.range_of(name))
        for name in checks.sample.ratios
    }


def curve(checks: GoldChecks, auditor: Auditor, cuts: Floats) -> tuple[CurvePoint, ...]:
    """The main figure at each cut that accepts some of the sample."""
    estimates = checks.ratio(auditor.metric.name, cuts).T * auditor.range_of(auditor.metric.name)
    shares = checks.accepted(cuts) / checks.n_items
    rows = zip(cuts.tolist(), shares.tolist(), checks.checked(cuts), estimates, strict=True)
    return tuple(
        CurvePoint(cut, share, int(checked), *_figure(estimate))
        for cut, share, checked, estimate in rows
        if checked
    )


def quantities(audit: Audit, checks: GoldChecks, auditor: Auditor, consensus: Consensus) -> Audit:
    """The audit with the true shares, span counts or mean rating, and the consensus's own."""
    totals, own = checks.totals(), auditor.predicted(consensus, chosen=True).sum(axis=0)
    seen, found, in_consensus = checks.sample.true.sum(axis=0), {}, {}
    for at, quantity in enumerate(auditor.quantities):
        scale = quantity.step / (consensus.dataset.corpus.n_sites if quantity.is_mean else 1)
        low, high = quantity.limits
        least = seen[at] * scale if low == 0 else low  # the sample's own part is certain
        found[quantity] = _figure((totals[:, at] * scale).clip(least, high))
        if quantity.label is not None:
            in_consensus[quantity.label] = float(own[at] * scale)
    return replace(audit, quantities=found, in_consensus=in_consensus)


def annotator_figures(
    auditor: Auditor, sample: Ints, truth: Sequence[Answer], strata: Groups
) -> dict[str, AnnotatorFigure]:
    """The main figure of each annotator on all their items, from those that are in the sample."""
    dataset, size = auditor.dataset, len(auditor.dataset.annotators)
    checked = dataset.take(sample)
    checked = checked.keep_answers(~dataset.panel.trusted[checked.answered()[1]])
    (item, annotator), answers = checked.answered(), list(checked.answers())
    if not answers:
        return {}
    as_seen = auditor.scoring.as_seen
    true = [as_seen(truth[at], each) for at, each in zip(item, answers, strict=True)]
    parts = auditor.ratios(answers, true)[auditor.metric.name]
    own = _repeat_shares(item, annotator)
    weight = own * strata.weights(sample)[item]
    terms = moment_terms(parts, weight, keyed(annotator, strata.block[sample][item]))
    seen = Moments(*(sums(annotator, size, each) for each in terms))
    items, a, b = (sums(annotator, size, each * own) for each in (1, *parts.T))
    others = sums(dataset.answered()[1], size, _repeat_shares(*dataset.answered())) - items
    estimates = whole_ratio(seen, others.round(), a, b) * auditor.range_of(auditor.metric.name)
    return {
        name: AnnotatorFigure(*_figure(estimate), round(count))
        for name, estimate, count in zip(
            dataset.annotators, estimates.T, items.tolist(), strict=True
        )
        if count and name not in dataset.anonymous
    }


def _repeat_shares(item: Ints, annotator: Ints) -> Floats:
    """[answers] An annotator's repeated answers to an item make up one answer."""
    pair = np.cumsum(np.diff(keyed(item, annotator), prepend=-1) != 0)
    return 1 / sums(pair, 0)[pair]


def _figure(estimate: Floats) -> Figure:
    value, low, high = estimate.tolist()
    return Figure(value, (low, high))
