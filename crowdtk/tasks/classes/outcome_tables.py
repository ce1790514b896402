"""Each label's figures, and the confusions between labels, as text for a terminal."""

from collections.abc import Mapping
from typing import Any

from crowdtk.errors import counted
from crowdtk.metrics.score_tables import MAX_LABEL_ROWS, aligned, between

MAX_GRID_LABELS = 12  # beyond this, the commonest confusions are listed instead


def label_table(scores: Mapping[str, Any]) -> str:
    by_label = scores["by_label"]
    if not by_label:
        return ""
    shown = sorted(sorted(by_label, key=lambda label: -by_label[label]["gold"])[:MAX_LABEL_ROWS])
    rows = [["label", "gold", "predicted", "precision", "recall", "F1", ""]]
    if "intervals" in scores:
        rows[0][-1] = "95% interval"
    for label in shown:
        each = by_label[label]
        counts = [f"{each[name]:,}" for name in ("gold", "predicted")]
        figures = [f"{each[name]:.3f}" for name in ("precision", "recall", "f1")]
        rows.append([_named(label), *counts, *figures, between(each.get("f1_interval"))])
    rest = len(by_label) - len(shown)
    return aligned(rows) + (f"\n{counted(rest, 'rarer label')} in --json" if rest else "")


def confusion_table(scores: Mapping[str, Any]) -> str:
    cells = {(each["gold"], each["predicted"]): each["count"] for each in scores["confusion"]}
    if not cells:
        return ""
    if len(scores["by_label"]) > MAX_GRID_LABELS:
        wrong = sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda c: -cells[c])
        rows = [[*map(_named, cell), f"{cells[cell]:,}"] for cell in wrong[:MAX_GRID_LABELS]]
        return aligned([["gold", "mistaken for", "count"], *rows]) if rows else ""
    golds, predictions = (
        [*scores["by_label"], *([None] if any(cell[side] is None for cell in cells) else [])]
        for side in (0, 1)
    )
    rows = [
        [_named(gold), *(f"{cells[gold, p]:,}" if (gold, p) in cells else "." for p in predictions)]
        for gold in golds
    ]
    return aligned([["gold \\ predicted", *map(_named, predictions)], *rows])


def _named(label: str | None) -> str:
    return "(none)" if label is None else label or "(untyped)"
