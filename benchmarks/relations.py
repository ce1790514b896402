"""Relations: exact F1 on real projects and on simulated panels of systems, beside simple rules."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import crowdtk
from benchmarks import harness
from benchmarks.relation_crowds import PANELS, Record, simulated
from crowdtk.reading.read import read_labelling

_SIMULATED_ITEMS = 70
_COLUMNS = ("mean annotator", "best annotator", "union", "two votes", "majority", "mv", "auto")


def run(data: Path) -> None:
    header = ("set", *_COLUMNS, "spans, auto", "CPU seconds")
    harness.table("Real projects: F1 of relations", header, _real(data / "relations"))
    harness.table("Simulated panels: F1 of relations", header, _panels(data / "relations"))


def _real(data: Path) -> Iterator[list[object]]:
    for folder in sorted(data.iterdir()):
        crowd, gold = (next(folder.glob(f"{name}*")) for name in ("crowd", "gold"))
        yield [folder.name, *_figures(list(crowdtk.read(crowd)), _gold(gold))]


def _panels(data: Path) -> Iterator[list[object]]:
    """On two sets' gold, without its symmetric relations."""
    for name in ("mutations", "crossre"):
        gold = _gold(next((data / name).glob("gold*")))
        for record in gold:
            record["relations"] = [each for each in record["relations"] if "symmetric" not in each]
        for seed, (kind, panel) in enumerate(PANELS.items(), 200):
            some = gold[-_SIMULATED_ITEMS:]
            yield [f"{name}, {kind}", *_figures(list(simulated(some, panel, seed)), some)]


def _gold(path: Path) -> list[Record]:
    answers = read_labelling(path).answers
    return [{"item": x.item, "text": x.text} | x.value.said() for x in answers if x.value]


def _figures(crowd: Sequence[Record], gold: Sequence[Record]) -> list[float]:
    """An annotator is scored on their own items, and a majority is more than half of an item's."""
    items, true = {each["item"] for each in gold}, _relations(gold)
    answers = [each for each in crowd if each["item"] in items]
    alone = []
    for name in {each["annotator"] for each in answers}:
        own = [each for each in answers if each["annotator"] == name]
        seen = {each["item"] for each in own}
        alone.append(_f1(_relations(own), {each for each in true if each[0] in seen}))
    votes = Counter(each for answer in answers for each in _relations([answer]))
    voters = Counter(each["item"] for each in answers)
    rules = [
        set(votes),
        {each for each, count in votes.items() if count > 1},
        {each for each, count in votes.items() if 2 * count > voters[each[0]]},
    ]
    found = []
    for method in ("mv", "auto"):
        started = time.process_time()
        found.append(
            [each for each in crowdtk.aggregate(crowd, method=method) if each["item"] in items]
        )
    seconds = time.process_time() - started
    return [
        *(mean(alone), max(alone)),
        *(_f1(each, true) for each in [*rules, *map(_relations, found)]),
        _f1(
            *({(x["item"], _span(s)) for x in own for s in x["spans"]} for own in (found[1], gold))
        ),
        seconds,
    ]


def _span(span: Any) -> tuple[Any, ...]:
    if isinstance(span, list):
        return *span, "None"
    return span["start"], span["end"], span["label"], str(span.get("parts"))


def _relations(records: Iterable[Record]) -> set[tuple[Any, ...]]:
    return {
        (record["item"], *(_span(record["spans"][x[end]]) for end in ("head", "tail")), x["label"])
        for record in records
        for x in record.get("relations", ())
    }


def _f1(found: set[Any], true: set[Any]) -> float:
    return 200 * len(found & true) / max(len(found) + len(true), 1)
