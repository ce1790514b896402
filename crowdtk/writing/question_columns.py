"""Several questions side by side: a row per item (and annotator), and a column per question."""

from collections import Counter
from collections.abc import Sequence

from crowdtk.data.answers import Record
from crowdtk.data.columns import Rows
from crowdtk.errors import UsageError, counted
from crowdtk.writing.batches import Piece, batches_of
from crowdtk.writing.output import Output
from crowdtk.writing.records import in_order

_REMEDY = "set output.questions to rows"


def side_by_side(outputs: Sequence[Output]) -> Rows:
    """A question's own column holds its answer. A consensus adds QUESTION_confidence, and so on."""
    samples, batches = batches_of(outputs)
    fields = {each.question: _own_columns(each, samples) for each in outputs}
    shared = _shared_columns(outputs, samples)
    header = ["item", *["annotator"] * bool(outputs[0].annotators)]
    header += [*(name for own in fields.values() for name in own), *shared]
    if doubled := [name for name, times in Counter(header).items() if times > 1]:
        cause = f"two columns of the output would be named {doubled[0]!r}"
        raise UsageError(cause, f"rename that question or column, or {_REMEDY}")
    rows: dict[tuple[str, str | None, int], Record] = {}
    repeats, left_out = Counter[tuple[str, str | None, str]](), 0
    for record in (record for batch in batches for record in in_order(batch)):
        if "item" not in record or record.get("gold"):
            left_out += 1
            continue
        item, annotator, question = record["item"], record.get("annotator"), record["question"]
        repeats[item, annotator, question] += 1  # a repeated answer gets another row
        about = {"item": item, "annotator": annotator, **outputs[0].notice}
        row = rows.setdefault((item, annotator, repeats[item, annotator, question]), about)
        row |= {name: record[name] for name in shared if record.get(name) is not None}
        row |= {name: record.get(field) for name, field in fields[question].items()}
    if left_out:
        what = counted(left_out, "measurement or gold answer", "measurements and gold answers")
        outputs[0].notes.append(f"{what} left out, since they fit no column; --to jsonl keeps them")
    texts = {row["item"]: row["text"] for row in rows.values() if "text" in row}
    records = [row | {"text": texts.get(row["item"])} if texts else row for row in rows.values()]
    return Rows.of_records(records, dict.fromkeys(header))


def _own_columns(output: Output, samples: Sequence[Piece]) -> dict[str, str]:
    """A question's columns, each with the field of a record that it holds."""
    fields = next(rows.columns for each, rows in samples if each is output)
    if "item" not in fields:
        raise UsageError(f"a consensus on {output.task} has no row for each item", _REMEDY)
    endings = output.task.columns.beside_others(fields)
    return {f"{output.question}{ending}": field for ending, field in endings.items()}


def _shared_columns(outputs: Sequence[Output], samples: Sequence[Piece]) -> list[str]:
    names = ["text"] * any("text" in rows.columns for _, rows in samples)
    names += dict.fromkeys(name for each in outputs for name in each.task.columns.content)
    kept = dict.fromkeys(column.written_as for each in outputs for column in each.kept)
    return [*names, *outputs[0].notice, *kept]
