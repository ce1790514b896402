"""What every tool's export shares: its questions, its text, its fields and its times."""

import json
from datetime import UTC, datetime

import pytest

from crowdtk.errors import DataError, Source
from crowdtk.reading.read import read_questions
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import CLASSES, RATINGS
from crowdtk.text.times import timestamp
from crowdtk.tools.export.literals import printed_list

NOON = datetime(2024, 3, 14, 12, tzinfo=UTC).timestamp()
ISO = "2024-03-14T12:00:00Z"
TEXT = "Oslo hires Ida"


def table(*rows):
    return "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows)


def label_studio(label, stars):
    values = {"topic": {"choices": [label]}, "stars": {"rating": stars}}
    result = [{"from_name": name, "value": value} for name, value in values.items()]
    annotation = {"completed_by": "w", "result": result, "updated_at": ISO, "lead_time": 8}
    task = {"id": 1, "data": {"text": TEXT, "split": "dev"}, "file_upload": "b7"}
    return "a.json", [task | {"annotations": [annotation]}]


def label_studio_csv(label, stars):
    header = ["id", "annotator", "annotation_id", "updated_at", "lead_time", "text", "split"]
    row = [1, "w", 5, ISO, 8, TEXT, "dev", label, f'[{{""rating"": {stars}}}]']
    return "a.csv", table([*header, "topic", "stars"], row)


def mturk(label, stars):
    header = ["HITId", "WorkerId", "SubmitTime", "WorkTimeInSeconds", "RequesterAnnotation"]
    row = [1, "w", "Thu Mar 14 05:00:00 PDT 2024", 8, "BatchId:7;", TEXT, "dev", label, stars]
    own = ["Input.text", "Input.split", "Answer.topic", "Answer.stars"]
    return "a.csv", table([*header, *own], row)


def toloka(label, stars):
    keys = ("task_id", "worker_id", "started", "submitted", "pool_id")
    own = ["INPUT:text", "INPUT:split", "OUTPUT:topic", "OUTPUT:stars"]
    row = [1, "w", "2024-03-14T11:59:52", "2024-03-14T12:00:00.000", 7, TEXT, "dev", label, stars]
    return "a.csv", table([*(f"ASSIGNMENT:{key}" for key in keys), *own], row)


def crowdflower(label, stars):
    header = ["_unit_id", "_worker_id", "_started_at", "_created_at", "text", "split"]
    row = [1, "w", "3/14/2024 11:59:52", "3/14/2024 12:00:00", TEXT, "dev", label, stars]
    return "a.csv", table([*header, "topic", "stars"], row)


def appen(label, stars):
    judgment = {"worker_id": "w", "data": {"topic": label, "stars": stars}}
    judgment |= {"started_at": "2024-03-14T13:59:52+02:00", "created_at": ISO}
    unit = {"id": 1, "job_id": 7, "data": {"text": TEXT, "split": "dev"}}
    return "a.json", [unit | {"results": {"judgments": [judgment]}}]


def argilla(label, stars):
    record = {"id": 1, "_server_id": "s", "updated_at": ISO, "text": TEXT, "metadata.split": "dev"}
    for name, value in (("topic", label), ("stars", stars)):
        record |= {f"{name}.responses": [value], f"{name}.responses.users": ["w"]}
    return "a.json", [record]


EXPORTS = [label_studio, label_studio_csv, mturk, toloka, crowdflower, appen, argilla]


@pytest.mark.parametrize("export", EXPORTS)
def test_each_question_is_read_on_request_with_its_own_fields(write, export):
    settings = InputSettings(questions=("stars", "topic"), keep_columns=("split",))
    readings = read_questions([write(*export("jobs", 4))], settings)
    found = [answer for each in readings for answer in each.dataset.answers()]
    assert [(each.question, each.value.said()["label"]) for each in found] == [
        ("stars", "4"),
        ("topic", "jobs"),
    ]
    assert all((each.text, each.kept) == (TEXT, {"split": "dev"}) for each in found)
    is_rating = export in (label_studio, label_studio_csv, argilla)
    assert (readings[0].dataset.task is RATINGS) == is_rating


@pytest.mark.parametrize("export", EXPORTS)
def test_times_and_batches(load, write, export):
    history = load(write(*export("jobs", 4)), label_column="topic").dataset.history
    assert history.time.tolist() == [NOON]
    assert export is argilla or history.seconds.tolist() == [8]
    if export in (label_studio, mturk, toloka, appen):
        assert history.batches in (("7",), ("b7",))


@pytest.mark.parametrize("export", [label_studio, argilla])
def test_a_rating_stays_a_class_unless_it_is_asked_for(load, write, export):
    path = write(*export("jobs", 4))
    plain = load(path, label_column="stars")
    assert (plain.dataset.task, "--task ratings" in plain.notes) == (CLASSES, True)
    assert load(path, task="ratings").votes == {("1", "w"): "4"}


def test_a_question_that_is_not_there_is_told(load, refusal, write):
    path = write(*mturk("jobs", 4))
    assert "did you mean 'topic'" in refusal(path, questions=("topik",))
    assert "did you mean 'stars'" in load(path, questions=("topic", "stras")).notes


def test_the_summary_names_the_text_and_what_is_not_read(load, write):
    notes = load(write(*mturk("jobs", 4)), label_column="topic").notes
    assert "text from 'text'; answers from 'topic'; not read: 'stars'" in notes


def test_free_text_beside_the_labels_needs_no_flag(load, write):
    rows = [[number, "w", "x", f"My own thought no. {number}"] for number in range(6)]
    read = load(write("a.csv", table(["HITId", "WorkerId", "Answer.q", "Answer.why"], *rows)))
    assert set(read.votes.values()) == {"x"}
    assert "'why' (free text" in read.notes


@pytest.mark.parametrize(
    "other",
    ["https://news.example.org/2024/05/oslo-hires", "Annotators should highlight every name", "Hi"],
)
def test_spans_lie_on_the_field_that_they_fit(load, write, other):
    spans = [{"start": 0, "end": 4, "label": "LOC"}, {"start": 11, "end": 14, "label": "PER"}]
    record = {"id": 1, "_server_id": "s", "text": other, "sentence": TEXT}
    path = write("a.json", [record | {"q.responses": [spans], "q.responses.users": ["w"]}])
    assert load(path).votes == {("1", "w"): [("Oslo", "LOC"), ("Ida", "PER")]}


def test_neither_a_link_nor_a_constant_passes_for_the_text(load, write):
    header = ["HITId", "WorkerId", "Input.link", "Input.how", "Input.post", "Answer.q"]
    posts = ["It rains", "It snows", "It hails"]
    rows = [
        [at, "w", f"https://example.org/{at}", "Judge the post", posts[at], "x"] for at in range(3)
    ]
    assert load(write("a.csv", table(header, *rows))).texts == posts


def test_an_id_of_several_fields(load, write):
    read = load(write(*mturk("jobs", 4)), label_column="topic", item_column="Input.split,text")
    assert read.items == [f"dev|{TEXT}"]


@pytest.mark.parametrize(
    "value",
    [ISO, "2024-03-14 13:30:00+0130", "2024-03-14T08:30:00.0-03:30", NOON, str(NOON * 1000)],
)
def test_times_in_any_zone(value):
    assert timestamp(value) == NOON


@pytest.mark.parametrize("value", [None, "", "soon", "2024-13-01", "3/4/2024 12:00", True, "nan"])
def test_an_unclear_time_is_unknown(value):
    assert timestamp(value) is None


def test_lists_as_python_numpy_and_json_print_them():
    import numpy as np

    value = [["it's", 'a "b", c]'], None, [{"start": 0, "end": 4, "label": "名"}], [1, 2.5]]
    arrays = np.array([each and np.array(each, object) for each in value], object)
    for printed in (repr(value), str(arrays), json.dumps(value)):
        assert printed_list(printed, Source("a.csv")) == value


@pytest.mark.parametrize("cell", ["['a' ... 'z']", "['a'", "['a']]", "[open]", "[" * 99, "a"])
def test_a_list_that_is_not_whole_is_refused(cell):
    with pytest.raises(DataError, match="no whole list"):
        printed_list(cell, Source("a.csv"))
