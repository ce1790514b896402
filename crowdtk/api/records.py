"""Results as plain Python data, in the shape of the commands' JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from crowdtk.errors import UsageError

Record = dict[str, Any]


def plain(content: Record) -> Record:
    """The content as it would be read back from JSON, with lists for tuples and arrays."""
    record: Record = orjson.loads(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY))
    return record


def by_question(questions: Sequence[str | None], results: Sequence[Record]) -> Record:
    """The result itself for one unnamed question. Otherwise they are listed under `questions`."""
    if list(questions) == [None]:
        return results[0]
    named = zip(questions, results, strict=True)
    return {"questions": [{"question": question} | each for question, each in named]}


def per_question(result: Record | None) -> list[Record]:
    """The results that `by_question` put together."""
    return [] if result is None else list(result.get("questions", [result]))


class QuestionShare(NamedTuple):
    """One question's share of an experiment."""

    figures: Record
    table: str
    plot: str


class Experiment(Record):
    """The result of `compare` or `replay`: a dict that can also draw itself."""

    def __init__(self, parts: Mapping[str | None, QuestionShare], notes: Sequence[str]) -> None:
        """With several questions, `rows` holds all of theirs."""
        content = by_question(list(parts), [each.figures for each in parts.values()])
        if None not in parts:
            content["rows"] = [
                {"question": question} | row
                for question, each in parts.items()
                for row in each.figures["rows"]
            ]
        super().__init__(plain(content | {"notes": notes}))
        self._parts = parts

    def table(self) -> str:
        """The figures as aligned text."""
        return "\n".join(
            each.table if question is None else f"{question}\n\n{each.table}"
            for question, each in self._parts.items()
        )

    def plot(self) -> str:
        """The figures as an SVG image."""
        first, *others = self._parts.values()
        if others:
            raise UsageError("a plot shows one question", "choose it with --questions")
        return first.plot
