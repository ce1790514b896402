"""Simulated panels of systems that find few of a gold's relations, and share some mistakes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from scipy.special import ndtr

Record = dict[str, Any]
Span = tuple[int, int, str]
Relation = tuple[int, int, str]

_TEMPTING = 8  # false relations that a system may fall for, for each true one
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Panel:
    """Each range holds the worst and the best system's figure."""

    systems: int
    span_recall: tuple[float, float]
    recall: tuple[float, float]  # of the relations whose ends a system found
    precision: tuple[float, float]  # of its relations, apart from their ends' boundaries
    boundary_errors: float
    shared: float  # the correlation between two systems' luck with one span or relation
    families: int = 0  # pairs of systems that are nearly copies
    only_ends: float = 0.0  # the share of systems that give no span outside their relations


PANELS = {
    "independent": Panel(10, (0.7, 0.9), (0.3, 0.7), (0.3, 0.6), 0.12, 0.1),
    "correlated": Panel(10, (0.7, 0.95), (0.3, 0.7), (0.35, 0.65), 0.15, 0.55),
    "one good system": Panel(8, (0.65, 0.95), (0.25, 0.7), (0.3, 0.8), 0.15, 0.5, 1),
    "families": Panel(11, (0.7, 0.9), (0.3, 0.7), (0.35, 0.65), 0.15, 0.45, 3),
    "ends only": Panel(9, (0.7, 0.9), (0.3, 0.7), (0.35, 0.65), 0.15, 0.45, 1, 0.7),
    "few spans": Panel(10, (0.6, 0.8), (0.3, 0.55), (0.3, 0.6), 0.22, 0.3, 1, 0.3),
    "most spans": Panel(9, (0.92, 1.0), (0.15, 0.55), (0.3, 0.75), 0.1, 0.5, 1),
    "many false": Panel(10, (0.8, 0.95), (0.25, 0.55), (0.15, 0.65), 0.2, 0.45, 1),
    "sparse": Panel(11, (0.8, 0.95), (0.15, 0.35), (0.3, 0.65), 0.2, 0.35, 1),
}


def simulated(gold: Sequence[Record], panel: Panel, seed: int) -> Iterator[Record]:
    rng = np.random.default_rng(seed)
    skill = np.linspace(0, 1, panel.systems) ** 1.5
    skill = rng.permutation(skill)
    span_recall, recall, precision = (
        np.interp(skill + rng.normal(0, 0.15, panel.systems), [0, 1], bounds)
        for bounds in (panel.span_recall, panel.recall, panel.precision)
    )
    only_ends = rng.random(panel.systems) < panel.only_ends
    span_types = sorted({each["label"] for record in gold for each in record["spans"]})
    kinds = sorted({kind for record in gold for kind in _kinds(record)})

    def happens(size: int, chance: Any) -> Any:
        """[size, systems] Events with that chance, which go together as the panel says."""
        luck = rng.normal(size=(size, panel.systems))
        for pair in range(panel.families):
            luck[:, 2 * pair + 1] = 0.85 * luck[:, 2 * pair] + 0.527 * luck[:, 2 * pair + 1]
        luck = panel.shared**0.5 * rng.normal(size=(size, 1)) + (1 - panel.shared) ** 0.5 * luck
        return ndtr(luck) < chance

    for record in gold:
        text, words = record["text"], [each.span() for each in _WORD.finditer(record["text"])]
        true = [(each["start"], each["end"], each["label"]) for each in record["spans"]]
        decoys = [(*words[at], str(rng.choice(span_types))) for at in rng.permutation(len(words))]
        decoys = [x for x in decoys if all(x[1] <= y[0] or y[1] <= x[0] for y in true)][: len(true)]
        spans = [*true, *decoys]
        found = np.vstack([happens(len(true), span_recall), happens(len(decoys), 0.15)])
        is_off = happens(len(spans), panel.boundary_errors)
        readings = [[_misread(each, words, rng) for _ in range(2)] for each in spans]
        right = [(x["head"], x["tail"], x["label"]) for x in record.get("relations", ())]
        wrong = _tempting(spans, len(true), right, kinds, rng)
        false_rate = recall * (1 / precision - 1) / _TEMPTING
        marked = np.vstack([happens(len(right), recall), happens(len(wrong), false_rate)])
        for system in range(panel.systems):
            own = [x for x, did in zip(right + wrong, marked[:, system], strict=True) if did]
            own = [each for each in own if found[each[0], system] and found[each[1], system]]
            ends = {end for each in own for end in each[:2]}
            kept = sorted(ends) if only_ends[system] else np.flatnonzero(found[:, system]).tolist()
            place = {span: number for number, span in enumerate(kept)}
            yield {
                "item": record["item"],
                "annotator": f"system-{system + 1}",
                "text": text,
                "spans": [
                    list(readings[at][int(rng.random() < 0.3)] if is_off[at, system] else spans[at])
                    for at in kept
                ],
                "relations": [{"head": place[h], "tail": place[t], "label": x} for h, t, x in own],
            }


def _kinds(record: Record) -> Iterator[tuple[str, str, str]]:
    """The types of each relation's head and tail, and its own."""
    for each in record.get("relations", ()):
        head, tail = (record["spans"][each[end]]["label"] for end in ("head", "tail"))
        yield head, tail, each["label"]


def _misread(span: Span, words: Sequence[tuple[int, int]], rng: np.random.Generator) -> Span:
    """The span with a word more or less."""
    start, end, label = span
    starts, ends = ([word[side] for word in words] for side in (0, 1))
    options = [(max((x for x in starts if x < start), default=start), end)]
    options += [(start, min((x for x in ends if x > end), default=end))]
    options += [(x, end) for x in starts if start < x < end][:1]
    options += [(start, x) for x in ends if start < x < end][-1:]
    return *options[rng.integers(len(options))], label


def _tempting(
    spans: Sequence[Span],
    n_true: int,
    right: Sequence[Relation],
    kinds: Sequence[tuple[str, str, str]],
    rng: np.random.Generator,
) -> list[Relation]:
    """False relations, mostly between true spans that are near each other and of fitting types."""
    labels = sorted({label for _, _, label in kinds})
    pairs = permutations(range(len(spans)), 2)
    wrong = [each for pair in pairs for x in labels if (each := (*pair, x)) not in right]
    oddness = [
        np.log(abs(spans[head][0] - spans[tail][0]) + 20)
        + 1.5 * ((spans[head][2], spans[tail][2], label) not in kinds)
        + 1.5 * (max(head, tail) >= n_true)
        for head, tail, label in wrong
    ]
    order = np.argsort(oddness + rng.normal(0, 0.7, len(wrong)))
    return [wrong[at] for at in order[: _TEMPTING * len(right) + 2]]
