"""An audit's figures for each group, with their ranks and their differences from one group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isnan

import numpy as np

from crowdtk.audit.checks import GoldChecks
from crowdtk.audit.contrasts import Contrasts, GroupEstimates
from crowdtk.audit.group_means import group_means
from crowdtk.audit.groups import Groups
from crowdtk.audit.intervals import Moments, moment_terms, ratio_interval, whole_ratio
from crowdtk.audit.result import Figure, Leaderboard, Standing
from crowdtk.audit.tallies import Tallies
from crowdtk.errors import Caution, UsageError, counted, suggest
from crowdtk.metrics.resampling import share
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.interface.scoring import Auditor, Quantity

LEAST_CHECKED = 5  # items of a group, below which nothing is said of it
MAX_LABELS = 50  # the commonest, whose shares are estimated in each group
_MAX_FEATURES = 120  # of the regression on single judges' answers
_ALL_PROMPTS = 1e12  # items, which is as good as endless

_PRAISE = (
    "acceptable",
    "correct",
    "good",
    "helpful",
    "ok",
    "pass",
    "right",
    "safe",
    "valid",
    "win",
)


@dataclass(frozen=True)
class Breakdown:
    """What is asked of the groups."""

    groups: Groups
    versus: str | None = None
    rank_by: str | None = None  # a label, or the name of a figure

    def __post_init__(self) -> None:
        names, column = self.groups.names, self.groups.column
        if self.versus is not None and self.versus not in names:
            cause = f"--versus {self.versus}: {column!r} has no such group"
            raise UsageError(cause, suggest(self.versus, names))


def leaderboard(
    asked: Breakdown, checks: GoldChecks, predicted: Floats, auditor: Auditor
) -> Leaderboard:
    """`predicted` [items, quantities] saw no expert's answer to the item."""
    groups = asked.groups
    checked = sums(groups.group[checks.sample.item], len(groups))
    is_known = checked >= np.minimum(LEAST_CHECKED, groups.sizes)
    main = Quantity(auditor.metric.name, shown_as=auditor.metric.unit)
    found = dict(_quantities(checks, predicted, auditor, groups))
    found[main] = _main_figure(checks, auditor, groups)
    found = {key: x.scaled(np.where(is_known, 1, np.nan), groups) for key, x in found.items()}

    ranked_by = _ranked_by(list(found), asked.rank_by, auditor.dataset.task.is_sequence)
    sign = -1 if ranked_by is main and auditor.metric.lower_is_better else 1
    ranked = found[ranked_by]
    if sign < 0:
        ranked = replace(ranked, value=-ranked.value, beyond=ranked.beyond[::-1])
    ranks = Contrasts(ranked, groups, checked).ranks()
    figures = _by_group({key: each.bounds() for key, each in found.items()})
    differences: Sequence[Mapping[Quantity, Figure | None]] = [{}] * len(groups)
    if asked.versus is not None:
        versus = groups.names.index(asked.versus)
        gaps = {key: Contrasts(x, groups, checked).differences(versus) for key, x in found.items()}
        differences = [{} if at == versus else each for at, each in enumerate(_by_group(gaps))]
    standings = {}
    for at in np.argsort(ranks[0], kind="stable").tolist():
        rank, best, worst = np.nan_to_num(ranks[:, at]).astype(int).tolist()
        standings[groups.names[at]] = Standing(
            int(groups.sizes[at]),
            int(checked[at]),
            rank or None,
            (best, worst) if rank else None,
            figures[at],
            differences[at],
        )
    return Leaderboard(groups.column, groups.paired_by, ranked_by, asked.versus, standings)


def leaderboard_notes(board: Leaderboard, auditor: Auditor) -> Iterator[str]:
    if few := [name for name, each in board.standings.items() if each.rank is None]:
        shown = ", ".join(few[:3]) + (", ..." if few[3:] else "")
        yield Caution(
            f"too few items were checked in {counted(len(few), 'group')} ({shown}): a group needs "
            f"{LEAST_CHECKED}, which `--sample N --by {board.by}` gives to all alike"
        )
    if len(auditor.quantities) > MAX_LABELS:
        yield f"the groups have figures for the {MAX_LABELS} commonest labels"


def _quantities(
    checks: GoldChecks, predicted: Floats, auditor: Auditor, groups: Groups
) -> Iterator[tuple[Quantity, GroupEstimates]]:
    sample, corpus = checks.sample, auditor.dataset.corpus
    kept = np.sort(np.argsort(-np.abs(predicted.sum(axis=0)), kind="stable")[:MAX_LABELS])
    judged = _judged(auditor, kept, predicted)
    means = group_means(sample.true[:, kept], predicted[:, kept], judged, sample.item, groups)
    sites = sums(groups.group, len(groups), np.diff(corpus.starts)).clip(min=1)
    for at, each in zip(kept.tolist(), means, strict=True):
        quantity = auditor.quantities[at]
        factor = quantity.step * groups.sizes / (sites if quantity.is_mean else 1)
        yield quantity, each.scaled(factor, groups).limited(*quantity.limits)


def _judged(auditor: Auditor, quantities: Ints, predicted: Floats) -> Floats:
    """[items, features] The consensus, and what each busy judge said; the consensus if nothing."""
    dataset, n_items = auditor.dataset, len(predicted)
    item, annotator = dataset.answered()
    answers = sums(annotator, len(dataset.annotators)) * ~dataset.panel.trusted
    busiest = np.argsort(-answers, kind="stable")[: _MAX_FEATURES // max(len(quantities), 1) - 1]
    judges = [np.flatnonzero(annotator == each) for each in busiest if 4 * answers[each] >= n_items]
    repeats = [sums(item[rows], n_items) for rows in judges]
    features = list(predicted[:, quantities].T.astype(np.float32))
    for at in quantities.tolist() if judges else ():
        if (said := auditor.answered(at)) is not None:
            for rows, count in zip(judges, repeats, strict=True):
                mean = share(sums(item[rows], n_items, said[rows]), count)
                features.append(np.where(count > 0, mean, predicted[:, at]).astype(np.float32))
    return np.array(features).reshape(-1, n_items).T


def _main_figure(checks: GoldChecks, auditor: Auditor, groups: Groups) -> GroupEstimates:
    """How good the consensus is in each group, reckoned as for the whole data set."""
    name = auditor.metric.name

    def moments(tallies: Tallies) -> Moments:
        terms = moment_terms(tallies.ratios[name])
        return Moments(*(sums(groups.group[tallies.item], len(groups), each) for each in terms))

    sample, apart, delivered = map(moments, (checks.sample, checks.apart, checks.delivered))
    known = delivered.a - apart.a, delivered.b - apart.b
    value, low, high = whole_ratio(sample, groups.sizes - sample.items, *known)
    rate, lowest, highest = ratio_interval(sample, np.full(len(groups), _ALL_PROMPTS))
    (a, b), group = checks.sample.ratios[name].T, groups.group[checks.sample.item]
    influence = np.zeros(len(groups.group))
    influence[checks.sample.item] = share(a - rate[group] * b, sample.b[group])
    reaches = np.array([value - low, high - value]), np.array([rate - lowest, highest - rate])
    found = GroupEstimates(value, *reaches, influence)
    return found.scaled(np.full(len(groups), auditor.range_of(name)), groups)


def _ranked_by(figures: Sequence[Quantity], asked: str | None, is_sequence: bool) -> Quantity:
    """By default a mean, else the share of a praising label, else of the one that sorts last."""
    labels = {each.label: each for each in figures if each.label is not None}
    named = {each.field: each for each in figures if each.label is None} | labels
    if asked is None:
        by_label = labels and not is_sequence and figures[0].label is not None
        best = max(labels, key=lambda name: (name.casefold() in _PRAISE, name), default="")
        return labels[best] if by_label else next(iter(named.values()))
    if asked not in named:
        raise UsageError(f"--rank-by {asked}: there is no such label", suggest(asked, named))
    return named[asked]


def _by_group(figures: Mapping[Quantity, Floats]) -> list[dict[Quantity, Figure | None]]:
    """From [3, groups] values and bounds."""
    rows = np.array(list(figures.values())).transpose(2, 0, 1).tolist()
    return [
        {
            key: None if isnan(value) else Figure(value, (low, high))
            for key, (value, low, high) in zip(figures, row, strict=True)
        }
        for row in rows
    ]
