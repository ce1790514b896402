import json
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crowdtk.writing import parquet

VOTE = ("--method", "mv")


def stated(record):
    """Parquet has a value in every column, where JSONL leaves a field out."""
    if not isinstance(record, dict):
        return record
    return {k: stated(v) for k, v in record.items() if v is not None and v is not False}


@pytest.mark.parametrize("command", [("aggregate", *VOTE), ("convert",)])
@pytest.mark.parametrize("names", ["votes.csv items.jsonl words.jsonl", "ann.conll", "spans.jsonl"])
def test_rows_are_the_records_of_jsonl(run, samples, tmp_path, monkeypatch, command, names):
    monkeypatch.setattr(parquet, "_GROUP_BYTES", 100)
    inputs = [samples / name for name in names.split()]
    run(*command, *inputs, "-o", tmp_path / "out.parquet")
    expected = map(json.loads, run(*command, *inputs, "--to", "jsonl").stdout.splitlines())
    found = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert list(map(stated, found)) == list(map(stated, expected))


def test_a_column_of_empty_lists_has_its_type_all_the_same(run, write, tmp_path):
    path = write("s.jsonl", [{"item": "d", "annotator": "a", "text": "rain", "spans": []}])
    run("aggregate", path, *VOTE, "-o", tmp_path / "out.parquet")
    span = pq.read_schema(tmp_path / "out.parquet").field("spans").type.value_type
    assert span.field("start").type == pa.int64()


def test_kept_columns_keep_their_types_unless_those_are_mixed(run, write, tmp_path):
    own = [{"year": 1999, "note": 1}, {"year": None, "note": "late"}]
    votes = [{"item": at, "annotator": "a", "label": "x", **each} for at, each in enumerate(own)]
    out, keep = tmp_path / "out.parquet", ("--keep-columns", "year,note")
    assert "'note'" in run("aggregate", write("v.jsonl", votes), *VOTE, *keep, "-o", out).stderr
    table = pq.read_table(out).to_pydict()
    assert (table["year"], table["note"]) == ([1999, None], ["1", "late"])


def test_pandas_reads_several_questions_in_rows_or_columns(run, questions, tmp_path):
    run("aggregate", questions, *VOTE, "-o", tmp_path / "long.parquet")
    long = pd.read_parquet(tmp_path / "long.parquet").set_index(["item", "question"])
    assert long.label["i2", "mood"] == "sad"
    assert list(long.choices["i2", "topics"]) == ["city", "rain"]
    columns = ("--set", "output.questions=columns")
    run("aggregate", questions, *VOTE, *columns, "-o", tmp_path / "wide.parquet")
    assert list(pd.read_parquet(tmp_path / "wide.parquet").mood) == ["glad", "sad"]


@pytest.mark.parametrize(("extra", "library"), [("spacy", "spacy")])
def test_a_missing_extra_gives_its_command(run, samples, tmp_path, monkeypatch, extra, library):
    monkeypatch.setitem(sys.modules, library, None)
    result = run("aggregate", samples / "ann.conll", *VOTE, "-o", tmp_path / f"o.{extra}", code=2)
    assert f"pip install 'crowdtk[{extra}]'" in result.stderr
    assert not list(tmp_path.iterdir())
