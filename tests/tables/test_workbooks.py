"""A workbook's sheets may be people."""

import io

import openpyxl
import pytest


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


def test_sheets_that_each_hold_everyone_are_not_merged(book, seen):
    found = seen(book(tone="id,coder1,coder2 a,x,x b,y,x", topic="id,coder1,coder2 a,p,q"))
    assert found.said("a") == ["x", "x"]
    assert "read the longest sheet, 'tone'" in found.notes


def test_a_line_break_in_the_header_costs_no_row(write, seen):
    made, content = openpyxl.Workbook(), io.BytesIO()
    made.active.append(["id", "rater1", "rater2", "notes\n(optional,\nany language)"])
    for item in "abc":
        made.active.append([item, "x", "y"])
    made.save(content)
    found = seen(write("v.xlsx", content.getvalue()))
    assert [found.said(item) for item in "abc"] == [["x", "y"]] * 3
