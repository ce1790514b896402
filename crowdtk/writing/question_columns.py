"""Several questions side by side: a row per item (and annotator), and a column per question."""

from collections.abc import Sequence

from crowdtk.errors import UsageError, counted
from crowdtk.tasks import RATINGS, SPANS, TOKENS
from crowdtk.writing.output import Output
from crowdtk.writing.records import Record, interleaved, kept_fields, said

_ANSWER_FIELDS = {RATINGS: "value", TOKENS: "labels", SPANS: "spans"}


def question_columns(outputs: Sequence[Output]) -> tuple[list[str], list[Record]]:
    """The columns' names, and the rows.

    A question's own column holds its label, tags, spans or rating. A consensus adds the column
    QUESTION_confidence, and for ratings QUESTION_label, the nearest grade.
    """
    header = _header(outputs)
    rows: dict[tuple[str, str | None], Record] = {}
    left_out = 0
    for output, answer in interleaved(outputs):
        if answer.gold:
            left_out += 1
            continue
        about = {"item": answer.item, "annotator": answer.annotator, **output.notice}
        row = rows.setdefault((answer.item, answer.annotator), about)
        shared = {"text": answer.text, "tokens": answer.tokens and list(answer.tokens)}
        shared |= kept_fields(output, answer)
        row |= {name: value for name, value in shared.items() if value is not None}
        fields = said(output, answer)
        row |= {column: fields.get(field) for column, field in _columns(output).items()}
    if left_out := left_out + sum(len(each.measurements) for each in outputs):
        what = counted(left_out, "measurement or gold answer", "measurements and gold answers")
        outputs[0].notes.append(f"{what} left out, since they fit no column; --to jsonl keeps them")
    return header, list(rows.values())


def _columns(output: Output) -> dict[str, str]:
    """A question's columns, each with the field of a record that it holds."""
    name, is_rating = str(output.question), output.task is RATINGS
    if output.annotators and is_rating:
        return {name: "label"}
    columns = {name: _ANSWER_FIELDS.get(output.task, "label")}
    if output.batches is not None:
        columns |= {f"{name}_{field}": field for field in (*["label"] * is_rating, "confidence")}
    return columns


def _header(outputs: Sequence[Output]) -> list[str]:
    first = outputs[0]
    header = ["item", *["annotator"] * bool(first.annotators)]
    header += (column for each in outputs for column in _columns(each))
    header += ["text"] * any(each.has_texts for each in outputs)
    header += ["tokens"] * any(each.task is TOKENS for each in outputs)
    header += first.notice
    header += dict.fromkeys(column.written_as for each in outputs for column in each.kept)
    for name in header:
        if header.count(name) > 1:
            remedy = "rename that question or column, or set output.questions to rows"
            raise UsageError(f"two columns of the output would be named {name!r}", remedy)
    return header
