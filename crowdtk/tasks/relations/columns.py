"""The records of linked spans. A table has a row for each span, with the relations from it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from crowdtk.data.answers import Answer, Record
from crowdtk.data.columns import FieldType, ObjectColumn, Rows
from crowdtk.errors import Caution
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import SPANS, TOKENS, Task
from crowdtk.tasks.interface.columns import Columns
from crowdtk.tasks.relations.answer import Graph, LinkedSpans
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.spans.columns import SPAN, SpanColumns
from crowdtk.tasks.spans.conversion import with_tags

_SPAN: dict[str, FieldType] = {**SPAN, "parts": [[int]]}
_RELATION: dict[str, FieldType] = {"head": int, "tail": int, "label": str, "symmetric": bool}
_LOST = (
    "this format holds only plain spans, so relations and attributes were left out and "
    "discontinuous spans were split; JSONL, brat, Label Studio and INCEpTION hold them all"
)


class RelationColumns(SpanColumns):
    def of_votes(self, answers: Sequence[Answer], item: Ints) -> Rows:
        return _with_attributes(super().of_votes(answers, item), answers, is_scored=False)

    def of_results(self, answers: Sequence[Answer], item: Ints, is_scored: bool) -> Rows:
        return _with_attributes(super().of_results(answers, item, is_scored), answers, is_scored)

    def flat(self, rows: Rows) -> Rows:
        types: dict[str, FieldType] = {**SPAN, "surface": str}
        types |= {"confidence": float} if "confidence" in rows.columns else {}
        types |= dict.fromkeys(("parts", "attributes", "relations"))
        return rows.spread({"spans", "relations", "confidence"}, _span_records, types)

    def converted(
        self, answers: Iterable[Answer], labels: tuple[str, ...], to: Task, notes: list[str]
    ) -> tuple[Iterator[Answer], tuple[str, ...]]:
        plain = _plain(answers, notes)
        return plain if to is SPANS else with_tags(plain, notes), labels


def _with_attributes(rows: Rows, answers: Sequence[Answer], is_scored: bool) -> Rows:
    """The type of a span has a field for each attribute of the question."""
    values = (each.value for each in answers if isinstance(each.value, LinkedSpans))
    types, column = next((each.types for each in values), None), rows.columns["spans"]
    if types is None or not (names := sorted(types.attributes)):
        return rows
    assert isinstance(column, ObjectColumn)
    assert isinstance(column.type, list)
    more: dict[str, FieldType] = {
        "attributes": {name: [str] if name in types.several else str for name in names}
    }
    more |= {"attribute_confidences": dict.fromkeys(names, float)} if is_scored else {}
    typed = replace(column, type=[column.type[0] | more])
    return replace(rows, columns={**rows.columns, "spans": typed})


def _span_records(record: Record) -> list[Record]:
    text, spans = record.get("text") or "", [dict(each) for each in record.get("spans") or ()]
    for span in spans:
        parts = span.get("parts") or [(span["start"], span["end"])]
        span["surface"] = " ".join(text[start:end] for start, end in parts)
    for relation in record.get("relations") or ():
        spans[relation["head"]].setdefault("relations", []).append(relation)
    return spans


def _plain(answers: Iterable[Answer], notes: list[str]) -> Iterator[Answer]:
    for answer in answers:
        if isinstance(answer.value, LinkedSpans) and answer.value.is_given:
            graph = Graph.of(answer.value)
            notes += [] if graph.is_plain else [Caution(_LOST)]
            yield replace(answer, value=TextSpans(graph.parts()))
        else:
            yield answer


COLUMNS: Columns = RelationColumns(
    said={"spans": [_SPAN], "relations": [_RELATION]},
    scored={
        "spans": [_SPAN | {"confidence": float}],
        "relations": [_RELATION | {"confidence": float}],
        "confidence": float,
    },
    answer_field="spans",
    table_columns=(*SPAN, "surface", "parts", "attributes"),
    needs_text=True,
    converts_to=(SPANS, TOKENS),
)
