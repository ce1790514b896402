"""A small crowd and its gold for each task. The checks in this folder run on every one."""

from pathlib import Path
from typing import NamedTuple

import pytest

from crowdtk.tasks import TASKS

FOLDER = Path(__file__).parents[2] / "data_samples"


class Sample(NamedTuple):
    crowd: list[Path]
    gold: Path


def _sample(*names):
    *crowd, gold = (FOLDER / name for name in names)
    return Sample(crowd, gold)


SAMPLES = {
    "classes": _sample("votes.csv", "items.jsonl", "gold.jsonl"),
    "choices": _sample("votes.csv", "items.jsonl", "gold.jsonl"),
    "ratings": _sample("ratings.csv", "items.jsonl", "ratings-gold.jsonl"),
    "tokens": _sample("ann.conll", "gold.conll"),
    "spans": _sample("spans.jsonl", "spans-gold.jsonl"),
    "relations": _sample("clinic", "clinic-gold"),
    "comparisons": _sample("battles.csv", "battles-gold.jsonl"),
    "text": _sample("transcripts.jsonl", "transcripts-gold.jsonl"),
}


def each_task(part):
    """Runs a test with each `task` that has this part of the interface."""
    return pytest.mark.parametrize("task", [t for t in TASKS.values() if t.has(part)], ids=str)
