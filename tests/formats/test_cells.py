"""Reading by column gives what reading row by row gives."""

import csv
import io
import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crowdtk
from crowdtk.data.account import Account
from crowdtk.errors import DataError
from crowdtk.reading.sources import cells, nested, regular_rows, tables
from crowdtk.reading.sources.flat_json import flat_grid
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.splitting import IRREGULAR, split_words


def file_of(text):
    return File("v", ("v",), lambda: io.BytesIO(text.encode()), 1 << 30, Account())


def rows_of(columns):
    return [
        list(row) for row in zip(*([c.words[at] for at in c.codes] for c in columns), strict=True)
    ]


CELL = st.sampled_from(["", "é", " x", '5" nail', '"a,\nb"', '"\r\n"', '"x""y"', '"', '"a"b', "\n"])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(CELL, CELL), max_size=4), st.sampled_from(["\n", "\r\n", "\r"]))
def test_cells_and_lines_are_those_of_the_csv_module(rows, end):
    text = end.join(["sep=,", "item,label", *map(",".join, rows)])
    reader = csv.reader(io.StringIO(text, newline=""), strict=True, skipinitialspace=True)
    try:
        parsed = [(row, reader.line_num) for row in reader]
    except csv.Error:
        parsed = None
    table = tables.DelimitedText(file_of(text))
    regular = regular_rows.regular_cells(table)  # as a large file is read
    if parsed is None or any("".join(row[2:]).strip() for row, _ in parsed):
        assert regular is None
        with pytest.raises(DataError):
            cells.read_cells(table)
        return
    for columns, lines, *_ in filter(None, (regular, cells.read_cells(table))):
        assert rows_of(columns) == [[*row, "", ""][:2] for row, _ in parsed[2:]]
        assert lines.tolist() == [last + 1 for _, last in parsed[1:-1]]


def test_cells_with_line_breaks_are_read_by_column_across_blocks(monkeypatch):
    monkeypatch.setattr(regular_rows, "BLOCK_BYTES", 16)
    rows = [[f"t{at}", f'a "{at}"\r\nb,\nc'] for at in range(20)]
    csv.writer(text := io.StringIO()).writerows([["Title"], ["item", "text"], *rows])
    columns, lines = regular_rows.regular_cells(tables.DelimitedText(file_of(text.getvalue())))
    assert (rows_of(columns), lines.tolist()) == (rows, list(range(3, 63, 3)))


def test_a_cell_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(regular_rows, "MAX_BLOCK_BYTES", 100)
    monkeypatch.setattr(tables, "MAX_CELL_CHARACTERS", 500)
    table = tables.DelimitedText(
        file_of("item,text\n" + "a,b\n" * 30_000 + "c," + "x" * 501 + "\n")
    )
    with pytest.raises(DataError, match="v:30002: a cell may hold 500 characters"):
        cells.read_cells(table)


def test_flat_jsonl_gives_the_grid_of_its_records():
    records = [{"id": n, "day": "2024-01-02", "score": n / 2, "ok": n > 1} for n in range(4)]
    found = flat_grid(file_of("".join(json.dumps(each) + "\n" for each in records) + "\n"))
    wanted = nested.records_grid("v", [(records, range(1, 5))])
    assert list(found.columns) == list(wanted.columns)
    assert rows_of(found.columns.values()) == rows_of(wanted.columns.values())
    assert found.lines.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("second", ['{"a": 1}', '{"b": "x"}', "{}", '\n{"a": "y"}', '{"a": ', "[]"])
def test_jsonl_that_is_not_flat_is_left_to_the_record_parser(second):
    assert flat_grid(file_of('{"a": "x"}\n' + second)) is None


def test_words_of_regular_lines_are_numbered():
    codes, widths, words = split_words("é  O\n\n# id\né\tB \nx y\tO\n".encode())
    assert widths.tolist() == [2, 0, IRREGULAR, 2, IRREGULAR]
    assert [words[code] for code in codes] == ["é", "O", "é", "B"]


VOTES = {"item": list("aabb"), "annotator": list("xyxy"), "label": ["p", "p", "n", None]}


@pytest.mark.parametrize(
    "kind", [pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.utf8())]
)
@pytest.mark.parametrize("make", [pa.table, pa.record_batch])
def test_every_kind_of_arrow_text_is_text(make, kind):
    table = make({name: pa.array(values, kind) for name, values in VOTES.items()})
    found = crowdtk.aggregate(table, method="mv")
    assert [(each["item"], each["label"]) for each in found] == [("a", "p"), ("b", "n")]


@pytest.mark.parametrize("name", ["item", None])
def test_an_index_that_parquet_holds_as_a_range_gives_the_ids(tmp_path, name):
    votes = {"rater1": list("pnp"), "rater2": list("pnn")}
    pd.DataFrame(votes, pd.RangeIndex(2, 5, name=name)).to_parquet(tmp_path / "v.parquet")
    found = crowdtk.aggregate(tmp_path / "v.parquet", method="mv")
    assert [each["item"] for each in found] == ["2", "3", "4"]


@pytest.mark.parametrize("labels", [["NA", "[1]", "a|b", " x"], [1, 2, 1, 3], [True, False] * 2])
def test_bare_votes_read_by_column_as_they_do_by_record(write, load, labels):
    rows = zip(["t", " t", "u", "u"], "abab", labels, strict=True)
    text = "".join(json.dumps({"task": t, "worker": w, "label": x}) + "\n" for t, w, x in rows)
    by_column, by_record = load(write("v.jsonl", text)), load(write("w.jsonl", "\n" + text))
    assert (by_column.items, by_column.votes) == (by_record.items, by_record.votes)
    assert len(by_column.votes) == 4


def test_a_list_past_the_limit_of_depth_is_refused(write, load, refusal):
    def table(cell):
        return write("v.csv", f"item,annotator,label\nt,a,[1]\nt,b,{cell}\n")

    assert refusal(table("[" * 21 + "1" + "]" * 21)).startswith("v.csv:3: a list in a cell may be")
    assert len(load(table("['" + "[" * 30 + "']")).votes) == 2


def test_answers_too_many_lists_deep_are_refused(write, refusal):
    record = {"annotator": "a", "label": "x"}
    for key in "abcd":
        record = {key: [record]}
    assert "3 lists deep" in refusal(write("v.jsonl", [record | {"id": 1}, record | {"id": 2}]))


def test_too_many_distinct_cells_of_choices_are_refused(write, refusal, monkeypatch):
    monkeypatch.setattr("crowdtk.reading.layout.handover.MAX_CHOICE_CELLS", 2)
    path = write("v.csv", "item,annotator,label\nt,a,x\nt,b,y\nt,c,x|y\n")
    assert "may have 2 distinct cells" in refusal(path)
