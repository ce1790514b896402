"""The phrases that the crowd disputes most. In the page, scripts/phrases.js adds the rulings."""

from collections.abc import Iterator
from typing import Any

from crowdtk.metrics.sections import (
    Amount,
    Paragraph,
    Piece,
    Section,
    Table,
    Text,
    Words,
    label_words,
    to_items,
)
from crowdtk.report.findings import Examination

_SHOWN_LABELS = 3
_SOURCES = {
    "span": "These are phrases that someone marked. “Nothing” also counts those who drew other "
    "boundaries.",
    "token": "These are tokens, with the tags that they were given.",
    "item": "These are words of the items on which annotators disagree more than usual.",
}


def phrase_sections(examination: Examination) -> Iterator[Section]:
    if examination.labelled is None:
        return
    title, disputes = "Most disputed phrases", examination.disputes
    about = (
        f"{_SOURCES[examination.labelled.editor.labelled]} Each may need a line in the guidelines."
    )
    if not disputes:
        nothing = Paragraph(["No phrase stands out."])
        yield Section(title, [nothing], about=about, view="phrases", minor=True)
        return
    columns = ["Phrase", "Mentions", disputes[0].measure.heading, "Votes"]
    rows = [_row(at, each) for at, each in enumerate(examination.findings["phrases"])]
    yield Section(
        title, [Table("phrases", columns, rows, summary_rows=5)], about=about, view="phrases"
    )


def _row(at: int, phrase: dict[str, Any]) -> list[Text]:
    link, total = (
        to_items(phrase["mentions"], phrase=at),
        sum(each["count"] for each in phrase["votes"]),
    )
    votes: list[Piece] = []
    for each in phrase["votes"][:_SHOWN_LABELS]:
        votes += [
            ", " * bool(votes),
            label_words(each["label"]),
            " ",
            Amount(each["count"] / total, "share"),
        ]
    mentions = Amount(phrase["mentions"], link=link)
    return [
        Words(phrase["phrase"], "name", link),
        mentions,
        Amount(phrase["disagreement"], "share"),
        votes,
    ]
