"""The records of tags. A table has a row for each token."""

from collections.abc import Iterable, Iterator, Sequence

from crowdtk.data.answers import Answer, Record
from crowdtk.data.columns import Rows
from crowdtk.data.labels import OUTSIDE, Scheme, scheme_of, split_tag
from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.columns import Columns
from crowdtk.tasks.spans import SPANS
from crowdtk.tasks.spans.conversion import UNTYPED, with_spans
from crowdtk.tasks.tokens.answer import Tags


class TokenColumns(Columns):
    def labels_in(self, answers: Sequence[Answer]) -> tuple[str, ...]:
        values = (each.value for each in answers if isinstance(each.value, Tags))
        tags = {tag for each in values for tag in each.tags or () if tag is not None}
        if scheme_of(tags) is not Scheme.PLAIN:
            tags = {part[1] for tag in tags if (part := split_tag(tag)) and part[0] != OUTSIDE}
        return tuple(sorted(tags))

    def flat(self, rows: Rows) -> Rows:
        types: dict[str, type] = {"position": int, "token": str, "label": str}
        types |= {"confidence": float} if "confidence" in rows.columns else {}
        return rows.spread({*self.content, *self.scored}, _token_records, types)

    def converted(
        self, answers: Iterable[Answer], labels: tuple[str, ...], to: Task, notes: list[str]
    ) -> tuple[Iterator[Answer], tuple[str, ...]]:
        spanned = (with_spans(answer, labels) for answer in answers)
        return spanned, tuple(label or UNTYPED for label in labels)


def _token_records(record: Record) -> list[Record]:
    tokens = record["tokens"] or ()
    tags, confidences = (
        record.get(key) or [None] * len(tokens) for key in ("labels", "confidences")
    )
    return [
        {"position": at, "token": token, "label": tag, "confidence": confidence}
        for at, (token, tag, confidence) in enumerate(
            zip(tokens, tags, confidences, strict=True), 1
        )
    ]


COLUMNS: Columns = TokenColumns(
    content={"tokens": [str]},
    said={"labels": [str]},
    scored={
        "labels": [str],
        "confidence": float,
        "confidences": [float],
        "span_confidences": [float],
    },
    answer_field="labels",
    table_columns=("position", "token", "label"),
    converts_to=(SPANS,),
)
