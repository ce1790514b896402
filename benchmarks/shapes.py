"""Simulated projects of any proportions, for the sweep and the tests of awkward shapes."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

VOCABULARY = 20_000
SPAN_SPACING = 8  # tokens
RIGHT = 0.8  # the share of answers and spans that an annotator gets right

Record = dict[str, Any]
Mark = tuple[int, int, int]  # a first token, the one after the last, and a label

_ONE_LABEL = ("classes", "ratings")
_WORDS = [f"w{rank}" for rank in range(VOCABULARY)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))


class Project(NamedTuple):
    crowd: Path
    gold: Path


@dataclass(frozen=True)
class Shape:
    """Annotators take turns, so each answers `items * per_item / annotators` items."""

    task: str  # tokens have BIO tags, and spans count characters
    items: int
    tokens: int = 0  # an item; classes may have none
    annotators: int = 50
    per_item: int = 5
    labels: int = 4

    def write(self, folder: Path) -> Project:
        """JSONL, or CoNLL for tokens."""
        folder.mkdir(parents=True, exist_ok=True)
        suffix = "conll" if self.task == "tokens" else "jsonl"
        project = Project(folder / f"crowd.{suffix}", folder / f"gold.{suffix}")
        rng = random.Random(0)
        if self.task == "comparisons":
            self._write_comparisons(project, rng)
            return project
        with project.crowd.open("w") as crowd, project.gold.open("w") as gold:
            for number, names in enumerate(self._turns(rng)):
                words, truth = self._item(rng)
                answers = {name: self._noisy(truth, rng) for name in names}
                crowd.write(self._spelled(f"i{number}", words, answers))
                gold.write(self._spelled(f"i{number}", words, {None: truth}))
        return project

    def _turns(self, rng: random.Random) -> Iterator[list[str]]:
        names, at = [f"a{number}" for number in range(self.annotators)], self.annotators
        for _ in range(self.items):
            if at + self.per_item > len(names):
                rng.shuffle(names)
                at = 0
            yield names[at : at + self.per_item]
            at += self.per_item

    def _item(self, rng: random.Random) -> tuple[list[str], list[Mark]]:
        """Each label has words of its own, so that the text tells something."""
        words = rng.choices(_WORDS, cum_weights=_ZIPF, k=self.tokens)
        if self.task in _ONE_LABEL:
            marks = [(0, min(self.tokens, 2), rng.randrange(self.labels))]
        else:
            starts = range(0, self.tokens - 1, SPAN_SPACING)
            marks = [(at, at + rng.randint(1, 2), rng.randrange(self.labels)) for at in starts]
        for start, end, label in marks:
            words[start:end] = [f"Name{label}x{rng.randrange(20)}" for _ in range(start, end)]
        return words, marks

    def _noisy(self, truth: list[Mark], rng: random.Random) -> list[Mark]:
        given = []
        for start, end, label in truth:
            if rng.random() < RIGHT:
                given.append((start, end, label))
            elif self.task in _ONE_LABEL or rng.random() < 0.5:
                given.append((start, end, rng.randrange(self.labels)))
        return given

    def _spelled(self, item: str, words: list[str], answers: dict[Any, list[Mark]]) -> str:
        """The gold's annotator is None."""
        if self.task == "tokens":
            names = "" if None in answers else f"# annotators = {' '.join(answers)}\n"
            columns = [_tags(marks, len(words)) for marks in answers.values()]
            rows = "".join("\t".join(row) + "\n" for row in zip(words, *columns, strict=True))
            return f"# id = {item}\n{names}{rows}\n"
        edges = [0, *accumulate(len(word) + 1 for word in words)]
        records: list[Record] = []
        for name, marks in answers.items():
            record: Record = {"item": item} | ({} if name is None else {"annotator": name})
            records.append(record | self._said(marks, words, edges))
        if words and self.task != "text":
            records[0]["text"] = " ".join(words)
        return "".join(json.dumps(record) + "\n" for record in records)

    def _said(self, marks: list[Mark], words: list[str], edges: list[int]) -> Record:
        if self.task in _ONE_LABEL:
            return {"label": marks[0][2] + 1 if self.task == "ratings" else f"L{marks[0][2]}"}
        if self.task == "choices":
            return {"label": sorted({f"L{label}" for *_, label in marks})}
        if self.task == "text":
            return {"label": " ".join(map(str.__add__, words, _tags(marks, len(words))))}
        spans = {"spans": [[edges[a], edges[b] - 1, f"L{label}"] for a, b, label in marks]}
        links = [{"head": at, "tail": at + 1, "label": "Next"} for at in range(len(marks) - 1)]
        return spans | ({"relations": links} if self.task == "relations" else {})

    def _write_comparisons(self, project: Project, rng: random.Random) -> None:
        """The labels are the options, and each is better than the one before."""
        with project.crowd.open("w") as crowd:
            for number, names in enumerate(self._turns(rng)):
                pair = rng.sample(range(self.labels), 2)
                for name in names:
                    winner = (max if rng.random() < RIGHT else min)(pair)
                    said = {"left": f"L{pair[0]}", "right": f"L{pair[1]}", "winner": f"L{winner}"}
                    print(json.dumps({"item": f"i{number}", "annotator": name} | said), file=crowd)
        gold = ({"option": f"L{label}", "value": label} for label in range(self.labels))
        project.gold.write_text("".join(json.dumps(record) + "\n" for record in gold))


def _tags(marks: list[Mark], length: int) -> list[str]:
    tags = ["O"] * length
    for start, end, label in marks:
        tags[start:end] = [f"B-L{label}"] + [f"I-L{label}"] * (end - start - 1)
    return tags
