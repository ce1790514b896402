"""What each term of the class model is worth, on real sets and on simulated projects."""

from collections.abc import Iterator
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from benchmarks.class_sets import GradedSet
from benchmarks.harness import table

# Each row's changes: a setting, or a name in crowdtk.tasks.classes.model.
ABLATIONS = {
    "the default": {},
    "no text": {"auto.classes.text": False},
    "no pairs that err together": {"auto.classes.contested_items": False},
    "no hedge toward the vote": {"crowd._HEDGE": 0},
    "no quirks": {"estimation._QUIRK_CELLS": 0},
    "only skills": {"estimation._MOST_CELLS": 0, "estimation._CELLS_PER_VOTE": 0},
    "an anchor only on items with few votes": {"estimation.ANCHOR": 0},
    "a fixed prior on the crowd's mean bias": {"objective._CROWD_BIAS_PER_ITEM": 0},
    "shares not drawn toward even ones": {"objective._EVEN_SHARES_PER_ITEM": 0},
    "widths not learned": {"objective._WIDTH_PRIOR": 1e9},
}


def run(sets: list[GradedSet]) -> None:
    kinds = list(dict.fromkeys(each.kind for each in sets))
    header = ("change", *kinds, "worst real", "worst simulated")
    table("Ablations: mean accuracy, and the worst less the vote's", header, _rows(sets, kinds))


def _rows(sets: list[GradedSet], kinds: list[str]) -> Iterator[tuple]:
    kind, vote = np.array([each.kind for each in sets]), np.array([each.vote() for each in sets])
    is_simulated = kind == "simulated"
    for name, changes in ABLATIONS.items():
        flags = {key: value for key, value in changes.items() if key.startswith("auto.")}
        with ExitStack() as stack:
            for key in changes.keys() - flags:
                stack.enter_context(patch(f"crowdtk.tasks.classes.model.{key}", changes[key]))
            accuracy = np.array([each.accuracy(each.fit(**flags)) for each in sets])
        worst = [(accuracy - vote)[among].min() for among in (~is_simulated, is_simulated)]
        yield name, *(float(accuracy[kind == each].mean()) for each in kinds), *map(float, worst)
