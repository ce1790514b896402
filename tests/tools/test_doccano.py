import json

import pytest

from crowdtk.data.account import Account
from crowdtk.reading.sources.inputs import open_input
from crowdtk.reading.sources.probe import Probe
from crowdtk.tools import doccano


def lines(*records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def document(number, text, label=(), **more):
    return {"id": number, "text": text, "label": label, "Comments": [], **more}


@pytest.mark.parametrize(
    "record",
    [
        {"text": "Bob left", "label": [[0, 3, "PER"]]},
        {"data": "Bob left", "label": [[0, 3, "PER"]]},
        {"text": "Bob left", "labels": [[0, 3, "PER"]], "meta": {}},
        {"text": "Bob left", "cats": [], "entities": [[0, 3, "PER"]]},
        {
            "text": "Bob left",
            "entities": [{"id": 5, "label": "PER", "start_offset": 0, "end_offset": 3}],
            "relations": [],
        },
    ],
)
def test_each_layout_of_spans(load, write, record):
    read = load(write("ann.jsonl", [{"id": 1, **record}]))
    assert (read.votes, read.formats) == ({("1", "ann"): [("Bob", "PER")]}, {"doccano"})


def test_the_oldest_layout_names_users_and_numbers_labels(load, write):
    marks = [{"label": 18, "start_offset": 0, "end_offset": 3, "user": user} for user in (1, 2)]
    records = [
        {"id": 1, "text": "Bob left", "annotations": marks},
        {"id": 2, "text": "Ann left", "annotations": marks[:1]},
    ]
    path = write("project.jsonl", records)
    assert load(path, rename={"18": "PER"}).votes == {
        ("1", "1"): [("Bob", "PER")],
        ("1", "2"): [("Bob", "PER")],
        ("2", "1"): [("Ann", "PER")],
    }
    assert load(path, empty="nothing").votes["2", "2"] == []


@pytest.fixture
def project(write_zip):
    marked = document(1, "Bob left", [[0, 3, "PER"]])
    members = {
        "admin.jsonl": lines(document(1, "Bob left"), document(2, "It rains")),
        "ann.jsonl": lines(marked, document(2, "It rains")),
        "__MACOSX/._ann.jsonl": "junk",
    }
    return write_zip("export.zip", members)


def test_an_idle_member_is_left_out_with_a_warning(load, project):
    read = load(project)
    assert read.votes == {("1", "ann"): [("Bob", "PER")], ("2", "ann"): []}
    assert "admin.jsonl marked nothing at all" in read.notes


def test_the_meaning_of_empty_can_be_stated(load, project):
    assert len(load(project, empty="nothing").votes) == 4
    assert list(load(project, empty="unseen").votes) == [("1", "ann")]


def test_someone_who_seems_to_have_stopped_early_is_pointed_out(load, write):
    records = [document(n, f"Bob left {n}", [[0, 3, "PER"]] * (n < 10)) for n in range(15)]
    assert "nothing in 5 of 15 documents" in load(write("ann.jsonl", records)).notes


def test_a_collaborative_export_says_how_to_export_per_person(refusal, write_zip):
    path = write_zip("export.zip", {"all.jsonl": lines(document(1, "Bob", [[0, 3, "PER"]]))})
    assert "Share annotations across all users" in refusal(path)


def test_ids_that_differ_between_members_and_trailing_spaces(load, write):
    first, second = [[0, 3, "PER"]], [[0, 4, "LOC"]]
    ann = write("ann.jsonl", [document(1, "Bob left", first), document(2, "Rome fell", second)])
    bo = write("bo.jsonl", [document(1, "Rome fell ", second), document(2, "Bob left ", first)])
    read = load(ann, bo)
    assert len(read.items) == 2
    assert all(read.votes[item, "ann"] == read.votes[item, "bo"] for item in read.items)


def test_raw_line_separators_and_utf16_offsets(load, write):
    read = load(write("ann.jsonl", lines(document(1, "😀\x85\u2028Bob left", [[4, 7, "PER"]]))))
    assert read.votes == {("1", "ann"): [("Bob", "PER")]}


def test_imported_code_point_offsets_are_left_alone(load, write):
    read = load(write("ann.jsonl", [document(1, "😀 Bob left", [[2, 5, "PER"]])]), strict=True)
    assert read.votes == {("1", "ann"): [("Bob", "PER")]}


def test_metadata_is_no_annotator(load, write):
    read = load(write("ann.jsonl", [document(1, "Hi", ["x"], annotator="upstream", item="t")]))
    assert read.votes == {("1", "ann"): "x"}


@pytest.mark.parametrize("header", ["id,text,label,Comments", "ID,Text,Label,COMMENTS"])
def test_classes_from_csv(load, write_table, header):
    rows = [header.split(","), [1.0, "a", "x#y", ""], [2, "b", "", ""]]
    read = load(write_table("ann.csv", rows))
    assert (read.votes, read.skipped) == ({("1", "ann"): {"x", "y"}}, {"empty": 1})


def test_intents_and_slots_need_a_flag(load, refusal, write):
    path = write("ann.jsonl", [{"id": 1, "text": "Bob", "cats": ["x"], "entities": [[0, 3, "P"]]}])
    assert "'entities', 'cats'" in refusal(path)
    assert load(path, label_column="cats").votes == {("1", "ann"): "x"}


def test_classes_of_images(load, refusal, write):
    record = {"id": 1, "filename": "1.jpg", "Comments": []}
    read = load(write("ann.jsonl", [record | {"label": ["cat"]}]))
    assert (read.votes, read.texts) == ({("1", "ann"): "cat"}, ["1.jpg"])
    assert "holds boxes" in refusal(write("ann.jsonl", [record | {"bbox": [{"x": 1}]}]))


def test_relations_are_counted(load, write):
    record = {"id": 1, "text": "Bob left", "entities": [[0, 3, "PER"]], "relations": [{}, {}]}
    assert "2 relations not read" in load(write("ann.jsonl", [record]), task="spans").notes


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", [{"id": 1, "text": "Hi", "label": ["x", "x", "y"]}]),
        ("a.jsonl", [{"id": 1, "text": "Hi", "annotations": [{"annotator": "a", "label": "x"}]}]),
        ("a.csv", "id,text,label,comments,second\n1,Hi,x,,y\n"),
    ],
)
def test_other_peoples_tables_are_not_taken_for_doccanos(write, name, content):
    assert not doccano.is_export(Probe(open_input(write(name, content), Account())))
