"""The tables of MTurk, Toloka, CrowdFlower and MACE."""

import json

import pytest

import crowdtk
from crowdtk.data.account import Account
from crowdtk.reading.sources.inputs import open_input
from crowdtk.reading.sources.probe import Probe
from crowdtk.tools import mace

MTURK = ["HITId", "WorkerId", "AssignmentStatus"]


def test_mturk_short_rows_rejections_and_escaped_input(load, write_table):
    text = "&quot;Hi&quot; &amp; see ?a=1&copy=2"
    rows = [
        [*MTURK, "Input.text", "Answer.情感 a.b", "Approve", "Reject"],
        ["h", "w1", "Approved", text, "NONE"],
        ["h", "w2", "Submitted", text, "0"],
        ["h", "w3", "Rejected", text, "x"],
        ["h", "w4", "Submitted", text, "x", "", "careless"],
    ]
    read = load(write_table("batch.csv", rows))
    assert read.votes == {("h", "w1"): "NONE", ("h", "w2"): "0"}
    assert (read.texts, read.skipped) == (['"Hi" & see ?a=1&copy=2'], {"rejected": 2})


ENTITIES = [{"startOffset": 3, "endOffset": 6, "label": "PER"}]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"q.label": "x"}, "x"),
        ({"q.labels": '["x", "y"]'}, {"x", "y"}),
        ({"q": "y|x"}, {"x", "y"}),
        ({"q.x": "true", "q.y": "false"}, "x"),
        ({"x.on": "false", "y.on": "true"}, "y"),
        ({"x.x": "false", "y.y": "true"}, "y"),
        ({"first.x": "false", "second.y": "true"}, "y"),
        ({"q.0": "false", "q.0.5": "true", "q.0.25": "false"}, "0.5"),
        ({"q.U.S.": "true", "q.Peru": "false"}, "U.S."),
        ({"toxic.on": "false"}, set()),
        ({"toxic.on": "true"}, {"toxic"}),
        ({"taskAnswers": '[{"x": {"x": true}, "y": {"y": false}}]'}, "x"),
        ({"q": "x", "submit": "Submit", "startTime": "17", "text": "😀 Bob"}, "x"),
        ({"q.entities": json.dumps(ENTITIES)}, [("Bob", "PER")]),
        ({"taskAnswers": '[{"q": {"label": "x"}}]'}, "x"),
        ({"taskAnswers": '[{"q": {"x": false, "y": true}}]'}, "y"),
        ({"taskAnswers": json.dumps([{"q": {"entities": ENTITIES}}])}, [("Bob", "PER")]),
        ({"q": "x", "ip_address": "203.0.113.9", "city": "Exampletown", "comment": ""}, "x"),
    ],
)
def test_mturk_answer_shapes(load, write_table, answers, expected):
    header = [*MTURK, "Input.text", *(f"Answer.{name}" for name in answers)]
    path = write_table("batch.csv", [header, ["h", "w", "Approved", "😀 Bob", *answers.values()]])
    assert load(path).votes == {("h", "w"): expected}


def test_mturk_columns_can_be_named(load, refusal, write_table):
    rows = [[*MTURK, "Input.key", "Answer.a.label", "Answer.b"]]
    rows += [["h1", "w1", "Approved", "k", "x", "p"], ["h2", "w2", "Approved", "k", "y", "q"]]
    path = write_table("batch.csv", rows)
    assert "'a', 'b'" in refusal(path)
    read = load(path, item_column="Input.key", label_column="Answer.a.label")
    assert read.votes == {("k", "w1"): "x", ("k", "w2"): "y"}


def test_mturk_several_items_a_hit(load, write_table):
    rows = [[*MTURK, "Input.input1", "Input.input2", "Answer.q1", "Answer.q2"]]
    rows += [
        ["h", "w", "Approved", "one", "two", "x", "y"],
        ["i", "w", "Approved", "last", "", "x"],
    ]
    read = load(write_table("batch.csv", rows))
    assert read.votes == {("h-1", "w"): "x", ("h-2", "w"): "y", ("i-1", "w"): "x"}
    assert read.texts == ["one", "two", "last"]


def test_mturk_questions_with_dots_in_their_names(load, write_table):
    header = [*MTURK, *(f"Answer.q.{part}.{option}" for part in "ab" for option in ("yes", "no"))]
    path = write_table("batch.csv", [header, ["h", "w", "", "true", "false", "false", "true"]])
    assert load(path, label_column="q.b").votes == {("h", "w"): "no"}


def test_mturk_loose_buttons_for_each_numbered_item(load, write_table):
    answers = [f"Answer.{option}{number}.on" for number in "12" for option in ("yes", "no")]
    rows = [[*MTURK, "Input.text1", "Input.text2", *answers]]
    rows += [["h", "w", "", "one", "two", "true", "false", "false", "true"]]
    assert load(write_table("batch.csv", rows)).votes == {("h-1", "w"): "yes", ("h-2", "w"): "no"}


@pytest.mark.parametrize("order", [1, -1])
def test_mturk_a_later_rejection_removes_the_answer(load, write_table, order):
    header, other = [*MTURK, "AssignmentId", "Answer.q"], ["h", "v", "Submitted", "A2", "y"]
    paths = [
        write_table(f"{status}.csv", [header, ["h", "w", status, "A1", "x"], other])
        for status in ("Submitted", "Rejected")
    ]
    assert load(*paths[::order]).votes == {("h", "v"): "y"}


def test_toloka_items_are_tasks_and_control_answers_are_gold(load, write_table):
    assignment = [f"ASSIGNMENT:{key}" for key in ("assignment_id", "worker_id", "status")]
    rows = [
        ["INPUT:text", "OUTPUT:q", "GOLDEN:q", "HINT:text", *assignment],
        ['two\n"lines"', "x", "y", "", "page1", "w1", "APPROVED"],
        ["other", "x", "", "", "page1", "w1", "APPROVED"],
        [""] * 7,
        ['two\n"lines"', "y", "y", "", "page2", "w2", "SUBMITTED"],
        ["other", "", "", "", "page3", "w3", "EXPIRED"],
        ["other", "y", "", "", "page4", "w4", "REJECTED"],
    ]
    read = load(write_table("pool.tsv", rows, "\t"))
    first, second = read.items
    assert read.texts == ['two\n"lines"', "other"]
    assert read.votes == {(first, "w1"): "x", (first, "w2"): "y", (second, "w1"): "x"}
    assert (read.gold, read.skipped) == ({first: "y"}, {"expired": 1, "rejected": 1})


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ('["x","y"]', {"x", "y"}),
        ('{"x":true\\,"y":false}', "x"),
        ('[{"label":"PER","offset":3,"length":3}]', [("Bob", "PER")]),
    ],
)
def test_toloka_json_outputs(load, write_table, output, expected):
    header = ["INPUT:text", "OUTPUT:q", "ASSIGNMENT:task_id", "ASSIGNMENT:worker_id"]
    path = write_table("pool.tsv", [header, ["Hi Bob", output, "t", "w"]], "\t")
    assert load(path).votes == {("t", "w"): expected}


@pytest.mark.parametrize(
    ("outputs", "expected"),
    [
        (['{"label":"PER"\\,"offset":3\\,"length":3}', "", "[]"], [[("Bob", "PER")], [], []]),
        (["x,y", "y,x", "a\\,b", ""], [{"x", "y"}, {"x", "y"}, {"a,b"}, set()]),
        (["Yes, partly", "Yes"], ["Yes, partly", "Yes"]),
        (["0,5", "0"], ["0,5", "0"]),
    ],
)
def test_toloka_arrays_have_no_brackets(load, write_table, outputs, expected):
    rows = [["INPUT:text", "OUTPUT:q", "ASSIGNMENT:worker_id"]]
    rows += [["Hi Bob", output, f"w{number}"] for number, output in enumerate(outputs)]
    assert list(load(write_table("pool.tsv", rows, "\t")).votes.values()) == expected


CROWDFLOWER = ["_unit_id", "_tainted", "_worker_id", "_city", "_ip"]
WHERE = ["Exampletown", "203.0.113.9"]


def test_crowdflower_answer_is_the_column_that_varies(load, write_table):
    rows = [
        [*CROWDFLOWER, "term", "sentence", "q", "q_gold", "q_gold_reason"],
        [1, "false", "w1", *WHERE, "a", "A sentence", "TRUE", "TRUE", "because"],
        [1, "false", "w2", *WHERE, "a", "A sentence", "NONE", "TRUE", "because"],
        [2, "true", "w3", *WHERE, "b", "A sentence", "TRUE", "", ""],
    ]
    read = load(write_table("report.csv", rows))
    assert read.votes == {("1", "w1"): "TRUE", ("1", "w2"): "NONE"}
    assert (read.gold, read.skipped) == ({"1": "TRUE"}, {"tainted": 1})
    assert read.texts == ["A sentence"] * 2


def test_crowdflower_choices_in_any_order(load, refusal, write_table):
    rows = [[*CROWDFLOWER, "q", "why"]]
    rows += [[1, "false", "w1", *WHERE, "x\ny", "so"], [1, "false", "w2", *WHERE, "y\nx", "as"]]
    path = write_table("report.csv", rows)
    assert "'q', 'why'" in refusal(path)
    assert list(load(path, label_column="q").votes.values()) == [{"x", "y"}] * 2


def test_crowdflower_json(load, write):
    judgments = [
        {
            "worker_id": worker,
            "tainted": worker == 3,
            "city": WHERE[0],
            "data": {"q": ["x", "y"][:worker]},
        }
        for worker in (1, 2, 3)
    ]
    units = [
        {"id": 8, "data": {"post": "Hi", "q_gold": ["x"]}, "results": {"judgments": judgments}},
        {"id": 9, "data": {"post": "Unseen"}, "results": {"judgments": []}},
    ]
    read = load(write("job.json", units))
    assert read.votes == {("8", "1"): {"x"}, ("8", "2"): {"x", "y"}}
    assert (read.gold, read.skipped, read.texts) == ({"8": {"x"}}, {"tainted": 1}, ["Hi", "Unseen"])


def test_a_mace_key_aligns_by_line(load, run, write):
    votes, key = write("m/votes.csv", "0,,1,0\n\n1,1,,1\n"), write("m/votes.key", "0\n\n1\n")
    assert load(votes, key, format="mace").gold == {"1": "0", "3": "1"}
    labels = write("labels.jsonl", run("aggregate", votes, "--from", "mace").stdout)
    assert json.loads(run("evaluate", labels, "--gold", key, "--json").stdout)["accuracy"] == 1


def test_mace_items_are_lines_and_zero_is_a_label(load, write):
    read = load(write("votes.csv", "0,0,,1\n,1,1,\n\n,,,\n0,,0,0\n"))
    assert (read.formats, read.items) == ({"mace"}, ["1", "2", "4", "5"])
    assert [read.votes.get(("1", column)) for column in "1234"] == ["0", "0", None, "1"]


def test_mace_as_spreadsheets_and_pandas_save_it(load, write):
    read = load(write("votes.csv", 'sep=;\n"1";1;7\n0;;0.0\n1;1;1.0\n'))
    assert list(read.votes.values()) == list("11700111")


@pytest.mark.parametrize(
    "content",
    ["ann,bo\nx,y\ny,y\n", "1,2,3\n1,1,2\n3,3,2\n", "item,annotator,label\n1,1,1\n1,2,1\n"],
)
def test_a_table_with_a_header_is_not_mace(content, write):
    assert not mace.is_export(Probe(open_input(write("votes.csv", content), Account())))


def test_a_field_that_few_workers_fill_in_is_not_the_answer(write):
    rows = [f"h{n // 3},w{n % 3},{'no' * (n % 4 == 0)},{'ab'[n % 2]}\n" for n in range(12)]
    path = write("batch.csv", "HITId,WorkerId,Answer.trained,Answer.side\n" + "".join(rows))
    assert {each.get("label") for each in crowdtk.read(path)} - {None} == {"a", "b"}


def test_rows_that_add_up_alike_may_be_counts_and_are_not_mace(write):
    path = write("votes.csv", "3,0,0,0\n1,2,0,0\n0,0,3,0\n3,0,0,0\n")
    assert not mace.is_export(Probe(open_input(path, Account())))


@pytest.mark.parametrize(
    "header",
    [
        ["HITId", "WorkerId", "Answer.q", "AssignmentStatus"],
        ["ASSIGNMENT:task_id", "ASSIGNMENT:worker_id", "OUTPUT:q", "ASSIGNMENT:status"],
        ["_unit_id", "_worker_id", "q", "_tainted"],
    ],
)
def test_an_unknown_status_stops_the_run(refusal, write_table, header):
    message = refusal(write_table("batch.csv", [header, ["1", "w", "x", "Disputed"]]))
    assert f"batch.csv:2: this {header[-1]} is unknown" in message


def test_settings_say_what_a_status_or_a_label_means(load, write_table):
    rows = [
        [*MTURK, "Answer.q"],
        ["h", "u", "Held", "x"],
        ["h", "v", "", "skip"],
        ["h", "w", "", "y"],
    ]
    read = load(write_table("batch.csv", rows), statuses={"Held": "rejected"}, missing=("skip",))
    assert (read.votes, read.skipped) == ({("h", "w"): "y"}, {"rejected": 1, "missing": 1})
