"""What every task's columns must give."""

import csv
import json

import pyarrow.parquet as pq
import pytest

import crowdtk
from tests.tasks.samples import SAMPLES, each_task


def stated(value):
    """Parquet has a value in every column, where JSONL leaves a field out."""
    if isinstance(value, list):
        return list(map(stated, value))
    if not isinstance(value, dict):
        return value
    return {k: stated(v) for k, v in value.items() if v is not None and v is not False}


@pytest.fixture(params=["answers", "consensus"])
def result(request, task):
    crowd, settings = SAMPLES[task.name].crowd, {"input.task": task.name}
    if request.param == "answers":
        return crowdtk.read(*crowd, settings=settings)
    return crowdtk.aggregate(*crowd, settings=settings, method="mv")


@each_task("columns")
def test_every_format_holds_the_same_records(task, result, tmp_path):
    for to in ("jsonl", "parquet", "csv"):
        result.write(tmp_path / f"out.{to}")
    records = list(result)
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())) == records
    assert stated(pq.read_table(tmp_path / "out.parquet").to_pylist()) == stated(records)
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as stream:
        header, *rows = csv.reader(stream)
    assert set(map(len, rows)) == {len(header)}
    assert {row[0] for row in rows} == {each[header[0]] for each in records}


@each_task("columns")
def test_a_kept_column_cannot_take_the_name_of_a_field(task, result):
    shared = {"item", "annotator", "text", "tied", "gold"}
    assert set().union(*result) - shared <= task.columns.reserved
