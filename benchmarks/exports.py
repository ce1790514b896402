"""Real exports: what crowdtk reads in each, beside the counts that are known to be right."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from statistics import mean

from benchmarks.harness import table
from crowdtk.data.answers import Answer
from crowdtk.reading.read import Reading, read

Figure = tuple[str, object, object]  # what, expected, measured


def run(data: Path) -> None:
    rows = (
        (path, what, expected, measured, "yes" if expected == measured else "NO")
        for path, figures in EXPORTS.items()
        for what, expected, measured in figures(read([data / "exports" / path]))
    )
    table("Real exports", ("export", "figure", "expected", "measured", "equal"), rows)


def leoka(reading: Reading) -> Iterator[Figure]:
    answers = [*reading.dataset.answers(), *reading.gold_answers]
    twice = repairs(reading, "marked twice")
    overlaps = sum(
        one.start < two.end and two.start < one.end
        for answer in answers
        for one, two in combinations(answer.value.spans, 2)
    )
    yield from sizes(reading, items=40, annotators=3)
    yield "annotations, with the 40 that are ground truth", 119, len(answers)
    spans = sum(len(each.value.spans) for each in answers)
    yield f"spans, with the {twice} that were marked twice", 1068, spans + twice
    yield "spans with edge spaces", 159, repairs(reading, "trimmed")
    yield "overlapping pairs, with those", 27, overlaps + twice


def presto(reading: Reading) -> Iterator[Figure]:
    votes = by_annotator(reading)
    answers = sum(map(len, votes))
    yield from sizes(reading, items=593, annotators=3)
    yield "votes", 1776, answers
    yield "lines", 1779, answers + sum(each.count for each in reading.account.skipped.values())
    kappas = ", ".join(f"{kappa(*pair):.4f}" for pair in combinations(votes, 2))
    yield "Cohen's kappa", "0.6752, 0.7241, 0.6508", kappas


def alice(reading: Reading) -> Iterator[Figure]:
    yield from sizes(reading, items=16, annotators=3)
    yield "spans", 568, sum(len(each.value.spans) for each in reading.dataset.answers())


def alice_conll(reading: Reading) -> Iterator[Figure]:
    yield from sizes(reading, items=1, annotators=2)
    yield "tokens", 2069, reading.dataset.corpus.n_sites


def brat(reading: Reading) -> Iterator[Figure]:
    spans = [
        {(item, span) for item, answer in own.items() for span in answer.value.spans}
        for own in by_annotator(reading)
    ]
    f1 = mean(2 * len(one & two) / (len(one) + len(two)) for one, two in combinations(spans, 2))
    yield from sizes(reading, items=7, annotators=4)
    yield "spans", [404, 404, 358, 401], list(map(len, spans))
    yield "mean pairwise F1", "0.890", f"{f1:.3f}"


def single_choice(reading: Reading) -> Iterator[Figure]:
    labels = Counter(each.value.name for each in reading.dataset.answers())
    yield from sizes(reading, items=10, annotators=67)
    yield "votes", {"FALSE": 97, "TRUE": 53}, dict(sorted(labels.items()))


def multiple_choice(reading: Reading) -> Iterator[Figure]:
    choices = [len(each.value.names) for each in reading.dataset.answers()]
    yield "rows", 150, len(choices)
    yield "rows with several choices", 27, sum(count > 1 for count in choices)


def messy_conll(reading: Reading) -> Iterator[Figure]:
    documents = {item.partition("-")[0] for item in reading.dataset.corpus.ids}
    yield "documents, of which one has only gold", 12, len(documents)
    yield "annotators", 29, len(reading.dataset.annotators)


def sizes(reading: Reading, items: int, annotators: int) -> Iterator[Figure]:
    yield "items", items, len(reading.dataset.corpus)
    yield "annotators", annotators, len(reading.dataset.annotators)


def repairs(reading: Reading, kind: str) -> int:
    return sum(each.count for name, each in reading.account.repaired.items() if kind in name)


def by_annotator(reading: Reading) -> list[dict[str, Answer]]:
    answers = defaultdict(dict)
    for answer in reading.dataset.answers():
        answers[answer.annotator][answer.item] = answer
    return [answers[name] for name in reading.dataset.annotators]


def kappa(one: dict[str, Answer], two: dict[str, Answer]) -> float:
    pairs = [(one[item].value.name, two[item].value.name) for item in one.keys() & two.keys()]
    first, second = map(Counter, zip(*pairs, strict=True))
    chance = sum(first[label] * second[label] for label in first) / len(pairs) ** 2
    return (mean(left == right for left, right in pairs) - chance) / (1 - chance)


EXPORTS = {
    "label-studio/leoka.json": leoka,
    "prodigy/presto.jsonl": presto,
    "doccano/alice-legacy.jsonl": alice,
    "conll-per-annotator": alice_conll,
    "brat": brat,
    "crowdflower/single-choice.csv": single_choice,
    "crowdflower/multiple-choice.csv": multiple_choice,
    "conll-messy": messy_conll,
}
