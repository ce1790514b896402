"""The cheapest set of annotators at each level of quality.

A beam search grows sets one annotator at a time, so its cost does not explode with the panel. The
best of many sets looks better than it is. So the search is repeated without each fold of the gold,
and a budget is scored by the sets that those searches chose, each on the fold that it did not see.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from crowdtk import pipeline, progress
from crowdtk.config import Config
from crowdtk.data.answers import Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.data.name_patterns import matches_nobody, matching
from crowdtk.errors import DataError, UsageError, counted
from crowdtk.experiments.comparison import MethodComparison
from crowdtk.experiments.runs import ScoredFit, figure_columns, method_configs, scored_fit
from crowdtk.experiments.settings import CompareSettings
from crowdtk.metrics.pairing import gold_within
from crowdtk.models.folds import deal
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums

FOLDS = 5
MOST_SINGLES = 64  # annotators who are scored alone: those with the most answers
MOST_CANDIDATES = 10  # of those, whom the search combines freely
MOST_GROWN = 7  # members of a set that the search grows; larger sets are simply the best singles
MOST_ITEMS = 3000  # in each fit, unless more have gold
MOST_ROWS = 15  # beside that of the whole panel
_BEAM = 3  # sets of each size that are grown

Members = frozenset[int]
Rated = Callable[[Members], float]


def cheapest_sets(dataset: Dataset, gold: Labelling, config: Config) -> MethodComparison:
    """One row for each set that beats all cheaper ones, and last the whole panel."""
    settings = config.section(CompareSettings)
    ((method, own),) = method_configs(dataset.task, config, [config.run.method]).items()
    gold, notes = gold_within(dataset, gold)
    if len(gold.answers) < 2 * FOLDS:
        raise DataError("--subsets has too little gold to choose by", f"give {2 * FOLDS} items")
    dataset = pipeline.prepare(dataset, own, own.method_for(dataset.task).uses)
    answers = sums(dataset.answered()[1], len(dataset.annotators)) * ~dataset.panel.trusted
    if not answers.any():
        raise DataError("there are no annotators to choose among", "add the crowd's answers")
    costs = _prices(dataset, settings.costs, notes) * answers / len(dataset.corpus)
    dataset, fold = _around_gold(dataset, gold)
    annotator, trusted = dataset.answered()[1], dataset.panel.trusted
    busiest = [at for at in np.argsort(-answers, kind="stable").tolist() if answers[at]]
    everyone = frozenset(busiest)

    def cost(members: Members) -> float:
        return round(float(costs[sorted(members)].sum()), 9)

    with progress.stage("trying sets of annotators", None) as advance:

        @cache
        def fit(members: Members) -> ScoredFit:
            advance(1)
            kept = trusted[annotator] | np.isin(annotator, list(members))
            return scored_fit(dataset.keep_answers(kept), gold, own)

        metric = fit(everyone).metric
        sign = -1 if metric.lower_is_better else 1

        def chosen_on(items: Bools) -> list[Members]:
            @cache
            def quality(members: Members) -> float:
                return sign * float(metric.of(items @ fit(members).terms))

            tried = _search(busiest[:MOST_SINGLES], cost, quality)
            return _frontier([*tried, everyone], cost, quality)

        by_fold = [chosen_on(fold != each) for each in range(FOLDS)]
        best = chosen_on(fold >= 0)

    def held_out(budget: float) -> Floats:
        terms = np.zeros_like(fit(everyone).terms)
        for each, frontier in enumerate(by_fold):
            within = [members for members in frontier if cost(members) <= budget] or frontier[:1]
            terms[fold == each] = fit(within[-1]).terms[fold == each]
        return terms

    terms = {members: held_out(cost(members)) for members in best if members != everyone}
    shown = _frontier(terms, cost, lambda each: sign * float(metric.of(terms[each].sum(axis=0))))
    terms[everyone] = whole = fit(everyone).terms
    rows: list[dict[str, Any]] = []
    for members in [*_spread(shown, MOST_ROWS), everyone]:
        names = [dataset.annotators[at] for at in sorted(members)]
        row = {"method": method, "annotators": names, "size": len(names), "cost": cost(members)}
        baseline = None if members == everyone else whole
        rows.append(row | figure_columns(terms[members], baseline, metric, own))
    notes += fit(everyone).notes
    return MethodComparison(metric.name, len(whole), "cost", tuple(rows), tuple(notes))


def _prices(dataset: Dataset, given: Mapping[str, float], notes: list[str]) -> Floats:
    """[annotators] The price of one answer. A later pattern goes over an earlier one."""
    prices: dict[str, float] = {}
    for pattern, price in given.items():
        if not (matched := matching(pattern, dataset.annotators)):
            raise UsageError(matches_nobody("--cost", pattern, dataset.annotators))
        prices |= dict.fromkeys(matched, price)
    unpriced = sorted({*dataset.annotators} - {*prices} - dataset.panel.experts)
    if given and unpriced:
        shown = ", ".join(unpriced[:3]) + (", ..." if unpriced[3:] else "")
        notes.append(
            f"{counted(len(unpriced), 'annotator')} without a --cost ({shown}): taken as 1"
        )
    return np.array([prices.get(name, 1.0) for name in dataset.annotators])


def _around_gold(dataset: Dataset, gold: Labelling) -> tuple[Dataset, Ints]:
    """The items with gold and a bounded number of others, and the fold of each gold item."""
    corpus = dataset.corpus
    position = {item: at for at, item in enumerate(corpus.ids)}
    items = np.array([position[each.item] for each in gold.answers])
    has_gold = np.isin(np.arange(len(corpus)), items)
    kept = np.lexsort((corpus.hash_rank, ~has_gold))[: max(MOST_ITEMS, len(items))]
    return dataset.take(np.sort(kept)), deal(corpus.hash_rank, has_gold, FOLDS)[items]


def _search(pool: Iterable[int], cost: Rated, quality: Rated) -> list[Members]:
    """The sets that are worth trying."""
    singles = [frozenset([each]) for each in pool]
    ranked = sorted(singles, key=quality, reverse=True)
    bargains = _frontier(singles, cost, quality)
    candidates = list(dict.fromkeys([*_spread(bargains), *ranked]))[:MOST_CANDIDATES]
    tried, beam = list(singles), _spread(bargains)
    for _ in range(1, min(MOST_GROWN, len(candidates))):
        grown = list(dict.fromkeys(x | one for x in beam for one in candidates if not one <= x))
        tried += grown
        beam = _spread(_frontier(grown, cost, quality))
    # Two annotators seldom beat the better of them, so growing alone can miss the best three.
    sizes = (size for size in (3, 5, 9, 15, 25, 41, MOST_SINGLES) if size <= len(ranked))
    return tried + [frozenset().union(*ranked[:size]) for size in sizes]


def _frontier(sets: Iterable[Members], cost: Rated, quality: Rated) -> list[Members]:
    """From cheap to dear, each set that is better than all cheaper ones."""
    frontier: list[Members] = []
    for members in sorted(sets, key=lambda each: (cost(each), -quality(each), len(each))):
        if not frontier or quality(members) > quality(frontier[-1]):
            frontier.append(members)
    return frontier


def _spread(frontier: list[Members], most: int = _BEAM) -> list[Members]:
    """The cheapest, the best, and some between them."""
    places = np.linspace(0, len(frontier) - 1, most if frontier else 0).round().astype(int)
    return [frontier[at] for at in dict.fromkeys(places.tolist())]
