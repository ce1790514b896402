"""The records of spans. A table has a row for each span."""

from collections.abc import Iterable, Iterator, Sequence

from crowdtk.data.answers import Answer, Record
from crowdtk.data.columns import Rows
from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.columns import Columns
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.spans.conversion import with_tags
from crowdtk.tasks.tokens import TOKENS

SPAN: dict[str, type] = {"start": int, "end": int, "label": str}


class SpanColumns(Columns):
    def labels_in(self, answers: Sequence[Answer]) -> tuple[str, ...]:
        values = (each.value for each in answers if isinstance(each.value, TextSpans))
        return tuple(sorted({span.label for each in values for span in each.spans or ()}))

    def flat(self, rows: Rows) -> Rows:
        types = SPAN | {"surface": str}
        types |= {"confidence": float} if "confidence" in rows.columns else {}
        return rows.spread({"spans", "confidence"}, _span_records, types)

    def converted(
        self, answers: Iterable[Answer], labels: tuple[str, ...], to: Task, notes: list[str]
    ) -> tuple[Iterator[Answer], tuple[str, ...]]:
        return with_tags(answers, notes), labels


def _span_records(record: Record) -> list[Record]:
    text = record.get("text") or ""
    return [s | {"surface": text[s["start"] : s["end"]]} for s in record.get("spans") or ()]


COLUMNS: Columns = SpanColumns(
    said={"spans": [SPAN]},
    scored={"spans": [SPAN | {"confidence": float}], "confidence": float},
    answer_field="spans",
    table_columns=(*SPAN, "surface"),
    needs_text=True,
    converts_to=(TOKENS,),
)
