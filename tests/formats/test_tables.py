import gzip
import io

import openpyxl
import pytest

from crowdtk.tasks import CLASSES

CLEAN = "item,annotator,label\nt1,ann,café\nt1,bo,tea\nt2,ann,tea\nt2,bo,tea\n"
VOTES = {("t1", "ann"): "café", ("t1", "bo"): "tea", ("t2", "ann"): "tea", ("t2", "bo"): "tea"}


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("name", ["votes.csv", "votes"])
@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " ,")),
        *(CLEAN.encode(each) for each in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,,\n\n").rstrip(),
        CLEAN.replace("item,annotator,label", "Task,Worker ID,LABEL"),
        CLEAN.replace("item,annotator,label", "question_id,rater,mood"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Batch 7\nExported on Monday, by hand,\n\n" + CLEAN,
        "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
        "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
        CLEAN.replace("t2,ann", "\ufeffitem,annotator,label\nt2,ann"),
        "id,ann,bo\nt1,café,tea\nt2,tea,tea\n",
        ",ann,bo\nt1,café,tea\nt2,tea,tea\n",
        gzip.compress(CLEAN.encode()),
        workbook(votes=[["Title"], [], *(line.split(",") for line in CLEAN.splitlines())]),
    ],
    ids=lambda saved: None if isinstance(saved, str) else "bytes",
)
def test_a_table_however_it_is_saved(write, load, name, saved):
    assert load(write(name, saved)).votes == VOTES


def test_a_workbooks_numbers_read_as_shown_and_other_sheets_are_named(write, load):
    rows = [["item", "annotator", "label"], [1.0, 2, True], [1, 3, 0.5]]
    loaded = load(write("v.xlsx", workbook(notes=[["read me"]], votes=rows)))
    assert loaded.votes == {("1", "2"): "TRUE", ("1", "3"): "0.5"}
    assert "not 'notes'" in loaded.notes


def test_the_answer_is_inferred_only_where_one_column_can_be_it(write, load, refusal):
    assert load(write("v.csv", "item,worker,created_at,mood\nt,a,9:00,x\n")).votes == {
        ("t", "a"): "x"
    }
    path = write("v.csv", "item,worker,mood,topic\nt,a,x,y\n")
    assert "--label-column topic" in refusal(path)
    assert load(path, label_column="Topic").votes == {("t", "a"): "y"}
    assert refusal(path, label_column="nope").startswith("v.csv:1: no column 'nope'")


def test_unusual_names_are_never_read_as_a_wide_table(write, load, refusal):
    path = write("v.csv", "pic,who,says\np1,ann,x\np1,bo,y\np2,ann,x\n")
    assert "--annotator-column" in refusal(path)
    assert len(load(path, item_column="pic", annotator_column="who").votes) == 3


def test_a_wide_table_with_text_gaps_and_gold(write, load):
    loaded = load(write("v.csv", 'text,ann,bo,gold\n"Hi,\r\nyou",1,1.0,1\nBye,0,,\n'))
    assert loaded.votes == {("1", "ann"): "1", ("1", "bo"): "1", ("2", "ann"): "0"}
    assert (loaded.texts, loaded.gold) == (["Hi,\r\nyou", "Bye"], {"1": "1"})


def test_wide_columns_can_be_named(write, load):
    path = write("v.csv", "id,ann,bo,batch\nt,x,y,x\n")
    assert load(path, wide_columns=("ann", "bo")).votes == {("t", "ann"): "x", ("t", "bo"): "y"}


def test_without_ids_the_text_is_the_item(write, load):
    loaded = load(write("v.csv", "text,annotator,label\nHi,a,x\nBye,a,y\nHi,b,x\n"))
    assert loaded.votes == {("1", "a"): "x", ("1", "b"): "x", ("2", "a"): "y"}


def test_tab_separated_text_may_hold_bare_quotes(write, load):
    path = write("v.tsv", 'item\ttext\tannotator\tlabel\n1\t"Hi" he said\ta\tx\n2\t"No\ta\ty\n')
    assert load(path).texts == ['"Hi" he said', '"No']


def test_a_gold_column_is_no_vote_unless_trusted(write, load):
    path = write("v.csv", "item,annotator,label,gold\nt,a,x,z\nt,b,y,z\nu,a,x,\n")
    loaded = load(path)
    assert (loaded.gold, loaded.labels.types) == ({"t": "z"}, ("x", "y"))
    for trusted in (load(path, trust=["gold"]), load(path, export_gold="trust")):
        assert (trusted.votes["t", "gold"], trusted.gold) == ("z", {})
        assert trusted.dataset.layers[0].experts == {"gold"}


@pytest.mark.parametrize(
    "labels", [['"Yes, often"', "Yes", "No"], ['"1,5"', "1", "5"], ["C#", "C"]]
)
def test_a_separator_inside_a_label_makes_no_choices(write, load, labels):
    rows = "".join(f"t,a{at},{label}\n" for at, label in enumerate(labels))
    assert load(write("v.csv", "item,annotator,label\n" + rows)).dataset.task is CLASSES


def test_choices_as_lists_by_a_given_separator_or_over_several_rows(write, load):
    both = {("t", "a"): {"x", "y"}}
    header = "item,annotator,label\n"
    assert load(write("v.csv", header + "t,a,\"['x', 'y']\"\n")).votes == both
    assert load(write("v.csv", header + "t,a,x+y\n"), choice_separator="+").votes == both
    assert load(write("v.csv", header + "t,a,x\nt,a,y\n"), task="choices").votes == both


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("t1,a,x\nt2,a\nt3,a,x\n", "v.csv:3: the header has 3 cells, and this row has 2"),
        ("t1,a,x,y\n", "v.csv:2: the header has 3 cells, and this row has 4"),
        ('t1,a,"x\ny"\nt2,a,"x\nt3,a,x\n', "v.csv:4: a quoted cell is not closed"),
        ("t1,a,x\n,a,x\n", "v.csv:3: this row has no item"),
        ("t1,a,x\n\nt2,,x\n", "v.csv:4: this row has no annotator"),
    ],
)
def test_faults_name_their_line(write, refusal, rows, message):
    assert refusal(write("v.csv", "item,annotator,label\n" + rows)).startswith(message)


def test_a_thousand_classes_work_and_free_text_is_refused(write, load, refusal):
    def table(count, label):
        rows = "".join(f"t{at},a,{label}{at}\n" for at in range(count))
        return write("v.csv", "item,annotator,label\n" + rows)

    assert len(load(table(1000, "c")).labels) == 1000
    assert "more than 2,000 distinct labels, which is the limit" in refusal(table(2500, "c"))
    assert "look like free text" in refusal(table(200, "what I thought about number "))


def test_ids_that_a_spreadsheet_rounded_are_noted(write, load):
    assert "rounded ids" in load(write("v.csv", "item,annotator,label\n1.23457E+17,a,x\n")).notes


def test_an_empty_last_cell_in_a_workbook_is_an_empty_vote(write, load):
    rows = [["item", "annotator", "label"], ["t", "a", "x"], ["t", "b"]]
    assert load(write("v.xlsx", workbook(votes=rows))).skipped == {"empty": 1}


def test_start_and_end_are_offsets_only_if_they_look_it(write, load):
    header = "item,annotator,label,start,end,surface,text\n"
    loaded = load(write("s.csv", header + "d,a,PER,3,6,Bob,😀 Bob\n"))
    assert loaded.votes == {("d", "a"): [("Bob", "PER")]}
    assert load(write("s.csv", header + "d,a,x,09:00,09:05,,Hi\n")).votes == {("d", "a"): "x"}


def test_repeating_items_reveal_an_unusual_annotator_column(write, load):
    loaded = load(write("v.csv", "item,person,label\nt,Ann,x\nt,ann,y\n"))
    assert loaded.votes == {("t", "Ann"): "x", ("t", "ann"): "y"}
    assert "look alike" in loaded.notes
