"""An audit in plain sentences and tables."""

from collections.abc import Iterator

import numpy as np

from crowdtk.audit.alternative import LEAST_ITEMS
from crowdtk.audit.cuts import RISK
from crowdtk.audit.intervals import Moments, whole_ratio
from crowdtk.audit.result import AnnotatorFigure, Audit, Figure
from crowdtk.errors import counted
from crowdtk.metrics.score_tables import MAX_LABEL_ROWS, TITLES, aligned
from crowdtk.tasks import CLASSES, RATINGS, Task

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
    return "\n\n".join(filter(None, [*parts, _candidates(audit)])) + "\n"


def precision(size: int, items: int, task: Task) -> str:
    """What a sample of that size will show."""
    if size >= items:
        return f"The sample is all {counted(items, 'item')}, so the figures will be exact."
    bought = f"A sample of {size:,} of the {items:,} items gives"
    if task is RATINGS:
        # The standard deviation of absolute errors is seldom above their mean.
        reach = 2 * np.sqrt(1 / size - 1 / items)
        return f"{bought} the mean absolute error to within about {reach:.0%} of itself."
    right, whole = size * np.array([0.5, 0.9]), np.full(2, float(size))
    sample = Moments(whole, right, whole, right, right, whole)
    _, low, high = whole_ratio(sample, whole * 0 + items - size, right, whole)
    worst, usual = 50 * (high - low)
    figure = "accuracy" if task is CLASSES else "accuracy or F1"
    return (
        f"{bought} the {figure} to within about {usual:.1f} points if it is near 90%, and "
        f"{worst:.1f} if it is near 50%. Four times the answers would halve that, or better."
    )


def _quality(audit: Audit) -> Iterator[str]:
    figures, metric = audit.figures, audit.metric
    kind = "a random sample of " if audit.is_random else ""
    basis = f"An expert checked {kind}{audit.sample:,} of the {audit.items:,} items"
    yield basis + ("." if audit.is_random else ", which don't look random: trust no figure below.")
    yield f"The {TITLES[metric]} of the consensus is {_told(figures[metric], metric)}."
    if audit.unchecked is not None:
        yield (
            "That includes the items that the expert settled. On the others it is "
            f"{_told(audit.unchecked, metric)}."
        )
    if "precision" in figures:
        precise, recall = (_told(figures[name], name) for name in ("precision", "recall"))
        yield f"Its precision is {precise}, and its recall is {recall}."
    if metric != "accuracy" and "accuracy" in figures:
        what = "the right grade" if metric == "mae" else "exactly the right choices"
        yield f"The share of items with {what} is {_told(figures['accuracy'], 'accuracy')}."
    if "mean_rating" in figures:
        yield f"The true mean rating is {_told(figures['mean_rating'], 'mae')}."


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
    figures, name = (audit.counts, "count") if audit.counts else (audit.shares, "share")
    if not figures:
        return ""
    shown = set(sorted(figures, key=lambda label: -figures[label].value)[:MAX_LABEL_ROWS])
    rows = [["type" if audit.counts else "label", f"true {name}", "95% interval", "in consensus"]]
    for label in filter(shown.__contains__, figures):
        own = _number(audit.in_consensus[label], name)
        rows.append([label or "(untyped)", *_cells(figures[label], name), own])
    return aligned(rows) + _rest(len(figures) - len(shown), "rarer label")


def _annotators(audit: Audit) -> str:
    figures, metric = audit.annotators, audit.metric
    if not figures:
        return ""
    shown = sorted(figures, key=lambda name: -figures[name].checked)[:_MOST_ANNOTATORS]
    shown.sort(key=lambda name: figures[name].value, reverse=metric != "mae")
    rows = [[name, *_cells(figures[name], metric), f"{figures[name].checked:,}"] for name in shown]
    header = ["annotator", TITLES[metric], "95% interval", "checked"]
    return aligned([header, *rows]) + _rest(len(figures) - len(shown), "more annotator")


def _candidates(audit: Audit) -> str:
    if not audit.candidates:
        return ""
    rows = [["candidate", "winning rate", "advantage probability", "passed"]]
    for name, each in audit.candidates.items():
        figures = f"{each.winning_rate:.2f}", f"{each.advantage_probability:.2f}"
        rows.append([name, *figures, "yes" if each.passed else "no"])
    return f"{aligned(rows)}\nA person is tested if they share {LEAST_ITEMS} items with others."


def _told(figure: Figure, name: str) -> str:
    return "{} (95% interval {})".format(*_cells(figure, name))


def _cells(figure: Figure | AnnotatorFigure, name: str) -> tuple[str, str]:
    low, high = (_number(each, name) for each in figure.interval)
    return _number(figure.value, name), f"{low} to {high}"


def _number(value: float, name: str) -> str:
    return f"{value:{ {'mae': ',.3f', 'count': ',.0f'}.get(name, '.1%') }}"


def _rest(number: int, noun: str) -> str:
    return f"\n{counted(number, noun)} in --json" if number else ""
