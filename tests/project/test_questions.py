"""Several questions in one run, and the user's own columns."""

import pytest

from crowdtk.data.answer_table import ANONYMOUS
from crowdtk.data.answers import Answer, Revision, Span
from crowdtk.errors import DataError
from crowdtk.reading.join.rereading import Readings
from crowdtk.reading.read import read, read_golds, read_labellings, read_questions
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import CLASSES, RATINGS, SPANS
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.spans.answer import TextSpans

MIXED = [
    {"item": "1", "text": "Bo ran"},
    {"item": "1", "annotator": "ann", "question": "names", "spans": [[0, 2, "PER"]]},
    {"item": "1", "annotator": "ann", "question": "topic", "label": "sport"},
    {"item": "1", "annotator": "bo", "question": "stars", "label": "good"},
    {"item": "1", "annotator": "cy", "question": "stars", "label": "bad"},
]
SCALE = InputSettings(scale=("bad", "fair", "good"))


@pytest.fixture
def mixed(write):
    return write("mixed.jsonl", MIXED)


def test_each_question_has_its_own_task_labels_and_annotators(mixed):
    readings = read_questions([mixed], SCALE)
    found = [(r.dataset.question, r.dataset.task, r.dataset.label_names) for r in readings]
    assert found == [
        ("names", SPANS, ("PER",)),
        ("topic", CLASSES, ("sport",)),
        ("stars", RATINGS, SCALE.scale),
    ]
    assert [r.dataset.annotators for r in readings] == [("ann",), ("ann",), ("bo", "cy")]
    assert {r.dataset.corpus.text(0) for r in readings} == {"Bo ran"}
    assert readings[0].account.overview()[0].startswith("read 4 answers with 1 span on 1 item by 3")


def test_a_caller_that_takes_one_question_is_told_how_to_choose(mixed):
    with pytest.raises(DataError, match=r"'names', 'topic', 'stars'.*--questions"):
        read([mixed])
    assert read([mixed], InputSettings(questions=("topic",))).dataset.label_names == ("sport",)


def test_a_model_gets_its_own_questions_in_its_own_order(mixed):
    readings = read_questions([mixed], task={"new": RATINGS, "topic": CLASSES})
    found = [(r.dataset.question, r.dataset.task, len(r.dataset.corpus)) for r in readings]
    assert found == [("new", RATINGS, 1), ("topic", CLASSES, 1)]
    assert "not read: 'names', 'stars'" in readings[0].account.notes()[-1]


def test_a_question_holds_its_own_items_and_those_nobody_was_asked(assembled):
    answers = [
        Answer("1", "a", value=Label("x"), question="p"),
        Answer("2", "a", value=Label("x"), question="q"),
    ]
    readings = assembled([*answers, Answer("3", text="New"), Answer("4", question="q")])
    assert [r.dataset.corpus.ids for r in readings] == [["1", "3"], ["2", "3", "4"]]


def test_an_answer_must_name_its_question_only_where_there_are_several(assembled):
    p, q, bare = (
        Answer("1", who, value=Label("x"), question=who[1:] or None) for who in ("ap", "bq", "c")
    )
    (reading,) = assembled([p], [bare])
    assert (reading.dataset.question, reading.dataset.annotators) == ("p", ("ap", "c"))
    with pytest.raises(DataError, match=r"input2: .* which question.*'p', 'q'"):
        assembled([p, q], [bare])


def test_a_rejection_without_a_question_is_of_the_whole_response(assembled):
    answers = [Answer("1", who, value=Label("x"), question=name) for who in "ab" for name in "pq"]
    readings = assembled(answers, [Answer("1", "a", revision=Revision(rejected=True))])
    assert [each.dataset.annotators for each in readings] == [("b",), ("b",)]


def test_an_edit_that_leaves_a_question_out_withdraws_its_answer(assembled):
    def response(who, time, questions):
        state = Revision(who, time)
        return [
            Answer("1", who, value=Label("x"), question=each, revision=state) for each in questions
        ]

    week1, week2 = (response("a", *own) + response("b", 1, "pq") for own in ((1, "pq"), (2, "p")))
    assert [r.dataset.annotators for r in assembled(week2, week1)] == [("a", "b"), ("b",)]


def test_questions_may_show_different_texts_of_one_item(assembled):
    title = Answer("1", "a", "A long title", value=Label("x"), question="p")
    body = Answer("1", "a", "Bo ran far", value=TextSpans([Span(0, 2, "PER")]), question="q")
    assert [r.dataset.corpus.texts for r in assembled([title, body])] == [[title.text], [body.text]]


def test_gold_is_matched_per_question(mixed, write):
    datasets = [each.dataset for each in read_questions([mixed], SCALE)]
    lines = [{"question": "stars", "label": "fair"}, {"question": "names", "spans": [[3, 6, "X"]]}]
    gold, notes = write("g.jsonl", [{"item": "1", **each} for each in lines]), []
    names, topic, stars = read_golds(gold, InputSettings(), notes, datasets)
    assert (names.answers[0].text, topic, stars.answers[0].value.number) == ("Bo ran", None, 2)
    assert notes == [f"{gold}: the gold has no answers to 'topic'"]
    assert [
        each.question for each in read_labellings(mixed, InputSettings(questions=("topic",)))
    ] == ["topic"]


def test_gold_must_name_its_questions_only_where_there_are_several(mixed, write):
    datasets = [each.dataset for each in read_questions([mixed])]
    gold = write("g.jsonl", [{"item": "1", "label": "sport"}])
    assert read_golds(gold, InputSettings(), [], datasets[1:2])[0].answers[0].value.name == "sport"
    with pytest.raises(DataError, match="the gold names no question"):
        read_golds(gold, InputSettings(), [], datasets)


def test_a_kept_column_takes_its_latest_value(assembled):
    first = Answer("1", "a", value=Label("x"), kept={"split": "dev", "source": "web"})
    later = Answer("1", kept={"split": "test", "source": ""})
    (reading,) = assembled([first, Answer("2")], [later])
    assert reading.dataset.kept_fields("1") == {"split": "test", "source": "web"}
    assert reading.dataset.kept_fields("2") == {"split": None, "source": None}
    assert "differs between the rows" in assembled([first, later])[0].account.notes()[0]


@pytest.mark.parametrize(
    ("settings", "note"),
    [
        ({"keep_columns": ("split",)}, "no input has 'split'"),
        (
            {"rename": {"Sport": "s"}},
            "no label in the input is called 'Sport'; did you mean 'sport'",
        ),
        ({"task": "tokens"}, "--task tokens has no effect"),
        ({"scale": ("low", "high")}, "--scale has no effect"),
    ],
)
def test_a_setting_without_effect_is_told(mixed, settings, note):
    assert note in "".join(read_questions([mixed], InputSettings(**settings))[0].account.notes())
    assert not read_questions([mixed], InputSettings(rename={"PER": "P"}))[0].account.notes()


def test_a_reading_is_an_input_that_loses_nothing(assembled, write):
    timed = Revision(time=5, seconds=2)
    first = assembled(
        [
            Answer("1", "a", "Hi", value=Label("low"), question="p", kept={"k": 1}, revision=timed),
            Answer("1", ANONYMOUS, value=Label("x"), question="q"),
            Answer("1", "b", question="q", revision=Revision(rejected=True)),
        ],
        scale=("low", "high"),
    )
    first[0].dataset.origin["tool"] = {"ids": {"1": 77}}
    more = write("more.jsonl", [{"item": "1", "annotator": "c", "question": "p", "label": "high"}])
    p, q = (each.dataset for each in read_questions([Readings("<read>", first), more]))
    assert [(each.value.number, each.text, each.kept) for each in p.answers()] == [
        (value, "Hi", {"k": 1}) for value in (1, 2)
    ]
    assert (p.history.time[0], p.history.seconds[0], p.origin["tool"]) == (5, 2, {"ids": {"1": 77}})
    assert (q.anonymous, q.history.rejected.sum()) == ({"anonymous-1"}, 1)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("item,stars,topic\n1,good,news\n", [None, "news", "good"]),
        ("item,topic,remark\n1,news,x\n", [None, "news", None]),
        ("item,question,label\n1,stars,bad\n1,topic,news\n", [None, "news", "bad"]),
    ],
)
def test_a_table_of_gold_may_have_a_column_or_a_row_per_question(mixed, write, table, expected):
    datasets = [each.dataset for each in read_questions([mixed], SCALE)]
    golds = read_golds(write("g.csv", table), InputSettings(), [], datasets)
    assert [each and each.answers[0].value.labels()[0] for each in golds] == expected


def test_questions_on_different_items_are_written_in_input_order(run, write):
    votes = write("v.csv", "item,annotator,question,label\n1,a,q,x\n2,a,r,y\n3,a,q,x\n")
    rows = run("aggregate", votes, "--question-column", "question", "--to", "csv").stdout
    assert [row[0] for row in rows.splitlines()[1:]] == ["1", "2", "3"]


def test_each_question_may_be_given_its_task(write, run):
    rows = [[item, who, name, 1 + item] for item in range(2) for who in "ab" for name in "pqr"]
    lines = "".join(",".join(map(str, row)) + "\n" for row in rows)
    path = write("v.csv", "item,annotator,question,label\n" + lines)
    told = run("convert", path, "--task", "q=ratings", "--task", "r=choices").stderr
    assert "'p' (classes), 'q' (ratings), 'r' (choices)" in told
    told = run("convert", path, "--task", "ratings", "--task", "p=classes").stderr
    assert "'p' (classes), 'q' (ratings), 'r' (ratings)" in told
    for wrong, message in (("x=ratings", "no question 'x'"), ("p=spans", "does not fit")):
        assert message in run("convert", path, "--task", wrong, code=2).stderr
