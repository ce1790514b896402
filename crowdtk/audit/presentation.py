"""An audit in plain sentences and tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crowdtk.audit import leaderboard
from crowdtk.audit.alternative import LEAST_ITEMS
from crowdtk.audit.cuts import RISK
from crowdtk.audit.groups import Groups
from crowdtk.audit.intervals import Moments, whole_ratio
from crowdtk.audit.result import AnnotatorFigure, Audit, Figure
from crowdtk.audit.standings import LEAST_CHECKED
from crowdtk.data.dataset import Dataset
from crowdtk.errors import counted
from crowdtk.metrics.figures import Unit, written, written_interval
from crowdtk.metrics.glossary import metrics, title_of
from crowdtk.metrics.score_tables import MAX_LABEL_ROWS, aligned
from crowdtk.numeric.arrays import Ints, sums
from crowdtk.tasks import Task

_MOST_ANNOTATORS = 20  # in the table: those with the most checked answers


def sentences(audit: Audit) -> list[str]:
    """The findings, without the tables."""
    found = [*_quality(audit), *_cut(audit)] if audit.figures else []
    for name, each in audit.candidates.items():
        beaten = round(each.winning_rate * each.people)
        found.append(
            f"{name} {'may' if each.passed else 'is not shown fit to'} replace the people: with an "
            f"allowance of {each.epsilon:g}, it beats {beaten} of the {each.people} tested."
        )
    return found


def text(audit: Audit) -> str:
    """What `audit` prints."""
    title = [] if audit.question is None else [f"Question {audit.question}"]
    parts = [*title, "\n".join(sentences(audit)), _labels(audit), _annotators(audit)]
    if audit.leaderboard is not None:
        parts[-2] = leaderboard.table(audit.leaderboard)  # in place of the overall shares
    return "\n\n".join(filter(None, [*parts, _candidates(audit)])) + "\n"


def rows(audit: Audit) -> list[dict[str, Any]]:
    """One record for each figure, which is named by its path in the JSON."""
    figures: dict[str, Figure | AnnotatorFigure] = dict(audit.figures)
    figures |= {quantity.path: figure for quantity, figure in audit.quantities.items()}
    figures |= {f"annotators.{name}": figure for name, figure in audit.annotators.items()}
    found = [
        {"figure": path, "value": each.value, "low": each.interval[0], "high": each.interval[1]}
        for path, each in figures.items()
    ]
    return found + [
        {"figure": f"candidates.{name}.{field}", "value": value}
        for name, verdict in audit.candidates.items()
        for field, value in verdict._asdict().items()
    ]


def precision(size: int, items: int, task: Task) -> str:
    """What a sample of that size will show."""
    if size >= items:
        return f"The sample is all {counted(items, 'item')}, so the figures will be exact."
    bought = f"A sample of {size:,} of the {items:,} items gives"
    main = task.scoring.main_metrics
    figure = " or ".join(each.title for each in main)
    if main[0].unit != "share":
        # The standard deviation of absolute errors is seldom above their mean.
        reach = 2 * np.sqrt(1 / size - 1 / items)
        return f"{bought} the {figure} to within about {reach:.0%} of itself."
    right, whole = size * np.array([0.5, 0.9]), np.full(2, float(size))
    sample = Moments(whole, right, whole, right, right, whole)
    _, low, high = whole_ratio(sample, whole * 0 + items - size, right, whole)
    worst, usual = 50 * (high - low)
    return (
        f"{bought} the {figure} to within about {usual:.1f} points if it is near 90%, and "
        f"{worst:.1f} if it is near 50%. Four times the answers would halve that, or better."
    )


def precision_by_group(drawn: Ints, groups: Groups, dataset: Dataset) -> str:
    """What a sample of those items will show of the group in which it is weakest."""
    checked = sums(groups.group[drawn], len(groups))
    fewest, most = int(checked.min()), int(checked.max())
    each = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    shared = "" if groups.paired_by is None else ", on the same prompts"
    told = f"Each of the {len(groups):,} groups gets {each} of the {len(drawn):,} items{shared}."
    if (checked < np.minimum(LEAST_CHECKED, groups.sizes)).any():
        needed = int(np.minimum(LEAST_CHECKED, groups.sizes).sum())
        return f"{told} That is too few to say anything of them: they need --sample {needed}."
    reach = 2 * np.sqrt((1 / checked - 1 / groups.sizes).max())
    if not reach:
        return f"{told} That is all of them, so their figures will be exact."
    auditor = dataset.task.scoring.auditor(dataset, (), dataset.task)
    means = [(at, each) for at, each in enumerate(auditor.quantities) if each.label is None]
    main = " or ".join(each.title for each in dataset.task.scoring.main_metrics)
    figure = "shares" if auditor.quantities and not dataset.task.is_sequence else main
    bought = f"{figure} to within {50 * reach:.0f} points at worst"
    if means and (said := auditor.answered(means[0][0])) is not None:
        mean, spread = means[0][1], groups.centred(said[:, None], dataset.answered()[0]).std()
        bought = f"{mean.title} to within about {reach * spread * mean.step:.2g}"
    return (
        f"{told} That gives a group's {bought}, and better as far as the judges agree with the "
        "expert. Four times the answers would halve that."
    )


def _quality(audit: Audit) -> Iterator[str]:
    figures, metric, unit = audit.figures, audit.metric, metrics()[audit.metric].unit
    kind = "a random sample of " if audit.is_random else ""
    basis = f"An expert checked {kind}{audit.sample:,} of the {audit.items:,} items"
    yield basis + ("." if audit.is_random else ", which don't look random: trust no figure below.")
    yield f"The {title_of(metric)} of the consensus is {_told(figures[metric], unit)}."
    if audit.unchecked is not None:
        yield (
            "That includes the items that the expert settled. On the others it is "
            f"{_told(audit.unchecked, unit)}."
        )
    if "precision" in figures:
        precise, recall = (_told(figures[name], "share") for name in ("precision", "recall"))
        yield f"Its precision is {precise}, and its recall is {recall}."
    if metric != "accuracy" and "accuracy" in figures:
        right = _told(figures["accuracy"], "share")
        yield f"The share of items with {audit.right_answer} is {right}."
    for quantity, figure in audit.quantities.items():
        if quantity.label is None:
            yield f"The true {quantity.title} is {_told(figure, quantity.shown_as)}."


def _cut(audit: Audit) -> Iterator[str]:
    if audit.target is None:
        return
    aim = f"{'an F1' if audit.metric == 'f1' else 'an accuracy'} of {100 * audit.target:g}%"
    if (cut := audit.accepted) is not None:
        yield (
            f"With {1 - RISK:.0%} assurance, the {counted(cut.items, 'item')} that "
            f"--min-confidence {cut.min_confidence:g} accepts reach {aim}. That leaves "
            f"{cut.to_review:,} to review."
        )
    elif audit.more_answers is not None:
        total = audit.sample + audit.more_answers
        yield (
            f"No cut can be vouched for at {aim}. About {audit.more_answers:,} more answers might "
            f"do it: --sample {total} draws them."
        )
    else:
        yield f"No cut can be vouched for at {aim}, and a larger sample is unlikely to change that."


def _labels(audit: Audit) -> str:
    figures = {each.label: x for each, x in audit.quantities.items() if each.label is not None}
    if not figures:
        return ""
    unit = list(audit.quantities)[-1].shown_as
    shown = set(sorted(figures, key=lambda label: -figures[label].value)[:MAX_LABEL_ROWS])
    rows = [
        ["type" if unit == "count" else "label", f"true {unit}", "95% interval", "in consensus"]
    ]
    for label in filter(shown.__contains__, figures):
        own = written(audit.in_consensus[label], unit)
        rows.append([label or "(untyped)", *_cells(figures[label], unit), own])
    return aligned(rows) + _rest(len(figures) - len(shown), "rarer label")


def _annotators(audit: Audit) -> str:
    if not (figures := audit.annotators):
        return ""
    metric = metrics()[audit.metric]
    shown = sorted(figures, key=lambda name: -figures[name].checked)[:_MOST_ANNOTATORS]
    shown.sort(key=lambda name: figures[name].value, reverse=not metric.lower_is_better)
    rows = [
        [name, *_cells(figures[name], metric.unit), f"{figures[name].checked:,}"] for name in shown
    ]
    header = ["annotator", metric.title, "95% interval", "checked"]
    return aligned([header, *rows]) + _rest(len(figures) - len(shown), "more annotator")


def _candidates(audit: Audit) -> str:
    if not audit.candidates:
        return ""
    rows = [["candidate", "winning rate", "advantage probability", "passed"]]
    for name, each in audit.candidates.items():
        figures = f"{each.winning_rate:.2f}", f"{each.advantage_probability:.2f}"
        rows.append([name, *figures, "yes" if each.passed else "no"])
    return f"{aligned(rows)}\nA person is tested if they share {LEAST_ITEMS} items with others."


def _told(figure: Figure, unit: Unit) -> str:
    return "{} (95% interval {})".format(*_cells(figure, unit))


def _cells(figure: Figure | AnnotatorFigure, unit: Unit) -> tuple[str, str]:
    return written(figure.value, unit), written_interval(figure.interval, unit)


def _rest(number: int, noun: str) -> str:
    return f"\n{counted(number, noun)} in --json" if number else ""
