"""Predicted labels beside the gold's, and their figures. Choices, tags and spans build on it."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from crowdtk.metrics.resampling import interval, resampled, share
from crowdtk.numeric.arrays import Bools, Floats, Ints, offsets, sums
from crowdtk.tasks.interface.scoring import Metric, Tally

CALIBRATION_BINS = 10
LEAST_PROBABILITY = 1e-6  # files round to six decimals, so a 0 means less than this

ACCURACY = Metric("accuracy", "accuracy", is_headline=True)
F1 = Metric("f1", "F1")
LABEL_METRICS = (
    Metric("precision", "precision", is_headline=True),
    Metric("recall", "recall", is_headline=True),
    F1,
    ACCURACY,
    Metric("macro_f1", "macro F1"),
    Metric("log_loss", "log loss", "number", lower_is_better=True),
    Metric("calibration_error", "calibration error", lower_is_better=True),
)


class LabelOutcomes(NamedTuple):
    """A row is a gold label and the label predicted in its place; -1 stands for none."""

    labels: tuple[str, ...]  # sorted
    item: Ints
    gold: Ints
    predicted: Ints

    @classmethod
    def of(
        cls, item: Ints, gold: Sequence[str | None], predicted: Sequence[str | None]
    ) -> "LabelOutcomes":
        labels = sorted(each for each in {*gold, *predicted} if each is not None)
        number = dict(zip([None, *labels], count(-1))).__getitem__
        true, given = (np.fromiter(map(number, x), np.int64, len(x)) for x in (gold, predicted))
        return cls(tuple(labels), item, true, given)


class Confidences(NamedTuple):
    """One row for each stated confidence."""

    item: Ints
    confidence: Floats
    right: Bools
    chance: Floats  # the probability that was given to the truth


class Count(NamedTuple):
    """A sparse [items, width] table, whose columns are labels or calibration bins."""

    item: Ints
    column: Ints
    weight: Floats
    width: int


@dataclass(frozen=True, eq=False)
class Outcomes(Tally):
    """One decision for each item or token, scored by accuracy."""

    kind: str
    answered: Bools  # [items] whether the item has a prediction
    decisions: LabelOutcomes
    stated: Confidences

    metric = ACCURACY

    def terms(self) -> Floats:
        hits, gold, _ = self.item_counts()
        return np.column_stack([hits, gold])

    def ratios(self) -> dict[str, Floats]:
        """[items, 2] each: the parts of the figures that an audit estimates."""
        return {self.metric.name: self.terms()}

    def item_counts(self) -> Floats:
        """[3, items] Each item's right, gold and predicted labels."""
        _, item, gold, predicted = self.decisions
        rows = (gold == predicted) & (gold >= 0), gold >= 0, predicted >= 0
        return np.array([sums(item, len(self.answered), each) for each in rows])

    def figures(self) -> dict[str, Any]:
        return {name: float(each) for name, each in self._figures(_totals(self.counts())).items()}

    def details(self, resamples: int, seed: int) -> dict[str, Any]:
        counts = self.counts()
        totals = _totals(counts)
        details = {"by_label": self._by_label(totals), "confusion": self._confusion()}
        details |= self.more_details()
        if len(self.stated.item):
            details["calibration"] = _calibration(totals)
        if resamples:
            self._add_intervals(details, counts, resamples, seed)
        return details

    def notes(self, side: str) -> list[str]:
        """Warn of what looks like two spellings of the same labels."""
        labels, _, gold, predicted = self.decisions
        only_gold, only_ours = (
            np.delete(np.array(labels, object), each[each >= 0]) for each in (predicted, gold)
        )
        if not (len(only_gold) and len(only_ours)):
            return []
        theirs, ours = (", ".join(map(repr, each[:5])) for each in (only_gold, only_ours))
        return [f"labels differ: only the gold has {theirs}, and only the {side} have {ours}"]

    def counts(self) -> dict[str, Count]:
        """What adds up to every figure."""
        _, _, gold, predicted = self.decisions
        counts = {
            "gold": self.of_labels(gold, gold >= 0),
            "predicted": self.of_labels(predicted, predicted >= 0),
            "correct": self.of_labels(gold, gold == predicted),
        }
        item, confidence, right, chance = self.stated
        bins = (confidence * CALIBRATION_BINS).astype(np.int32).clip(0, CALIBRATION_BINS - 1)
        weights = {
            "stated": np.ones(len(bins)),
            "confidence": confidence,
            "right": right.astype(np.float64),
            "loss": -np.log(chance.clip(LEAST_PROBABILITY, 1)),
        }
        return counts | {
            name: Count(item, bins, weight, CALIBRATION_BINS) for name, weight in weights.items()
        }

    def of_labels(self, label: Ints, keep: Bools) -> Count:
        """The count of the decisions to `keep`, by their `label`."""
        labels, item, *_ = self.decisions
        return Count(item[keep], label[keep], np.ones(keep.sum()), len(labels))

    def main_figures(self, total: Mapping[str, Floats]) -> dict[str, Floats]:
        """From the grand total of each of the `counts`."""
        return {"accuracy": share(total["correct"], total["gold"])}

    def more_details(self) -> dict[str, Any]:
        return {}

    def _figures(self, totals: Mapping[str, Floats]) -> dict[str, Floats]:
        """Every overall figure, from totals whose last axis is the count's column."""
        total = {name: each.sum(axis=-1) for name, each in totals.items()}
        overall = self.main_figures(total)
        present = (totals["gold"] + totals["predicted"] > 0).sum(axis=-1)
        overall["macro_f1"] = share(_f1(totals).sum(axis=-1), present)
        if len(self.stated.item):
            gaps = np.abs(totals["confidence"] - totals["right"]).sum(axis=-1)
            overall["log_loss"] = share(total["loss"], total["stated"])
            overall["calibration_error"] = share(gaps, total["stated"])
        return overall

    def _by_label(self, totals: Mapping[str, Floats]) -> dict[str, dict[str, Any]]:
        columns = {name: values.tolist() for name, values in precision_recall_f1(totals).items()}
        columns |= {name: totals[name].astype(int).tolist() for name in ("gold", "predicted")}
        return {
            label: {name: values[index] for name, values in columns.items()}
            for index, label in enumerate(self.decisions.labels)
        }

    def _confusion(self) -> list[dict[str, Any]]:
        labels, _, gold, predicted = self.decisions
        names, size = [*labels, None], len(labels) + 1
        cell = gold.astype(np.int64) % size * size + predicted % size
        cells, counts = np.unique(cell, return_counts=True)
        return [
            {"gold": names[each // size], "predicted": names[each % size], "count": count}
            for each, count in zip(cells.tolist(), counts.tolist(), strict=True)
        ]

    def _add_intervals(
        self, details: dict[str, Any], counts: Mapping[str, Count], resamples: int, seed: int
    ) -> None:
        tables = list(counts.values())
        starts = offsets(np.array([each.width for each in tables]))
        batches = resampled(
            np.concatenate([each.item for each in tables]),
            np.concatenate([each.column + at for each, at in zip(tables, starts, strict=False)]),
            np.concatenate([each.weight for each in tables]),
            (len(self.answered), int(starts[-1])),
            resamples,
            seed,
        )
        overall, by_label = [], []
        for batch in batches:
            totals = dict(zip(counts, np.split(batch, starts[1:-1], axis=1), strict=True))
            overall.append(self._figures(totals))
            by_label.append(_f1(totals).astype(np.float32))
        details["intervals"] = {
            name: interval(np.concatenate([each[name] for each in overall]))
            for name in overall[0]
            if name != "calibration_error"  # resampling inflates it, so its interval would mislead
        }
        for label, bounds in zip(self.decisions.labels, interval(np.vstack(by_label)), strict=True):
            details["by_label"][label]["f1_interval"] = [round(each, 6) for each in bounds]


class SetOutcomes(Outcomes):
    """Any number of decisions for each item, scored by F1."""

    metric = F1

    def terms(self) -> Floats:
        hits, gold, predicted = self.item_counts()
        return np.column_stack([2 * hits, gold + predicted])

    def ratios(self) -> dict[str, Floats]:
        hits, gold, predicted = self.item_counts()
        precision, recall = (np.column_stack([hits, each]) for each in (predicted, gold))
        return super().ratios() | {"precision": precision, "recall": recall}

    def main_figures(self, total: Mapping[str, Floats]) -> dict[str, Floats]:
        return precision_recall_f1(total)

    def within(self, labels: Sequence[str], covers: Bools) -> Tally:
        own, item, gold, _ = self.decisions
        # A last column of True stands for a label that only the gold has, and for none.
        column = np.array([*(labels.index(each) if each in labels else -1 for each in own), -1])
        covered = np.pad(covers, [(0, 0), (0, 1)], constant_values=True)[item, column[gold]]
        return replace(self, decisions=self.decisions._replace(gold=np.where(covered, gold, -1)))


class OutcomeRows:
    """Gathers decisions and confidences one at a time."""

    def __init__(self) -> None:
        self._item, self._stated = array("i"), array("d")
        self._gold: list[str | None] = []
        self._predicted: list[str | None] = []

    def decide(self, item: int, gold: str | None, predicted: str | None) -> None:
        self._item.append(item)
        self._gold.append(gold)
        self._predicted.append(predicted)

    def state(self, item: int, confidence: float | None, right: bool) -> None:
        if confidence is not None:
            self._stated.extend((item, confidence, right, confidence if right else 1 - confidence))

    def decisions(self) -> LabelOutcomes:
        return LabelOutcomes.of(np.array(self._item, np.int32), self._gold, self._predicted)

    def confidences(self) -> Confidences:
        item, confidence, right, chance = np.array(self._stated).reshape(-1, 4).T
        return Confidences(item.astype(np.int32), confidence, right > 0, chance)


def precision_recall_f1(totals: Mapping[str, Floats]) -> dict[str, Floats]:
    """From the numbers that are `correct`, `predicted` and in the `gold`."""
    return {
        "precision": share(totals["correct"], totals["predicted"]),
        "recall": share(totals["correct"], totals["gold"]),
        "f1": _f1(totals),
    }


def _f1(totals: Mapping[str, Floats]) -> Floats:
    return share(2 * totals["correct"], totals["predicted"] + totals["gold"])


def _totals(counts: Mapping[str, Count]) -> dict[str, Floats]:
    return {name: sums(each.column, each.width, each.weight) for name, each in counts.items()}


def _calibration(totals: Mapping[str, Floats]) -> list[dict[str, Any]]:
    return [
        {
            "from": index / CALIBRATION_BINS,
            "to": (index + 1) / CALIBRATION_BINS,
            "count": int(count),
            "confidence": float(totals["confidence"][index] / count),
            "right": float(totals["right"][index] / count),
        }
        for index, count in enumerate(totals["stated"])
        if count
    ]
