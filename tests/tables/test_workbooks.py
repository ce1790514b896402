"""Which sheets of a workbook are read, and what their cells say."""

import io
import zipfile

import openpyxl
import pytest

from crowdtk.errors import CrowdtkError


@pytest.fixture
def book(write):
    def written(**sheets):
        made, content = openpyxl.Workbook(), io.BytesIO()
        for title, rows in sheets.items():
            sheet = made.create_sheet(title)
            for row in rows.split():
                sheet.append(row.split(","))
        made.save(content)
        return write("v.xlsx", content.getvalue())

    return written


def test_sheets_with_the_same_columns_are_a_person_each(book, seen):
    path = book(
        Guide="Read,this",
        Ann="id,label_ann a,x b,y",
        Bo="id,label_bo a,x b,x c,y",
        Final="id,label a,x b,y c,y d,x",
    )
    found = seen(path)
    assert found.annotators == {"Ann", "Bo"}
    assert (found.said("b"), found.said("c")) == (["x", "y"], ["y"])
    assert "and not 'Guide', 'Final'" in found.notes


@pytest.mark.parametrize("second", ["id,coder1,coder2 a,p,q", "name,votes a,1 b,2 c,3 d,4"])
def test_several_plausible_sheets_are_a_question(book, seen, run, second):
    path = book(tone="id,coder1,coder2 a,x,x b,y,x", other=second)
    asked = run("convert", path, code=1).stderr
    assert f"crowdtk convert {path} --sheet tone\n" in asked
    assert "--sheet other" in asked
    assert seen(path, sheets=("tone",)).said("b") == ["x", "y"]


def test_named_sheets_are_read_or_refused(book, run):
    path = book(Ann="id,label a,x", Bo="id,label a,y", Cy="id,label a,z")
    written = run("convert", path, "--sheet", "Ann", "--sheet", "Cy", "--to", "csv").stdout
    assert written == "item,annotator,label\na,Ann,x\na,Cy,z\n"
    assert "no sheet 'Di'" in run("convert", path, "--sheet", "Di", code=1).stderr
    assert "a sheet 'Di'" in run("convert", path, "--sheet", "Bo", "--sheet", "Di", code=2).stderr


def saved(write, *rows, replacing=(b"", b"")):
    made, content, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in (["id", "rater1", "rater2"], *rows):
        made.active.append(row)
    made.save(content)
    with zipfile.ZipFile(content) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(*replacing))
    return write("v.xlsx", changed.getvalue())


def test_error_cells_are_no_votes_and_are_told(write, seen):
    rows = ["a", "x", "x"], ["b", "#REF!", "x"], ["c", "#SPILL!", "y"], ["d", "y", "y"]
    text = "id,rater1,rater2\n" + "".join(",".join(row) + "\n" for row in rows)
    for path in (saved(write, *rows), write("v.csv", text)):
        found = seen(path)
        assert (found.said("b"), found.said("c")) == (["x"], ["y"])
        assert f"read as empty: 2 (first at {path}:3)" in found.notes


def test_a_computed_number_has_the_digits_that_are_shown(write, seen):
    noise = b">0.25<", b">0.30000000000000004<"
    path = saved(write, ["a", 0.25, 0.3], ["b", 0.7, 0.7], replacing=noise)
    assert seen(path, task="classes").said("a") == ["0.3", "0.3"]


def test_a_formula_without_a_stored_value_is_told(write, seen):
    found = seen(saved(write, ["a", "x", "x"], ["b", "=B2", "y"], ["c", "y", "y"]))
    assert "no value is stored for 1 formula (first in cell B3)" in found.notes


def test_a_workbook_that_spans_too_many_cells_is_refused(write, seen):
    path = saved(write, ["a", "x", "x"], replacing=(b'r="C2"', b'r="XFD1048576"'))
    with pytest.raises(CrowdtkError, match="may span 50,000,000 cells"):
        seen(path)


def test_a_line_break_in_the_header_costs_no_row(write, seen):
    made, content = openpyxl.Workbook(), io.BytesIO()
    made.active.append(["id", "rater1", "rater2", "notes\n(optional,\nany language)"])
    for item in "abc":
        made.active.append([item, "x", "y"])
    made.save(content)
    found = seen(write("v.xlsx", content.getvalue()))
    assert [found.said(item) for item in "abc"] == [["x", "y"]] * 3
