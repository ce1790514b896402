import json

import pytest

from crowdtk.tasks import CLASSES

NESTED = {
    "id": "r1",
    "fields": {"text": "Bob left"},
    "suggestions": {"q": {"value": "y", "score": 0.9, "agent": "model"}},
    "responses": {"q": [{"value": "x", "user_id": "u1"}]},
}
FLAT = {
    "id": "r1",
    "text": "Bob left",
    "q.responses": ["x", "y", None],
    "q.responses.users": ["u1", "u2", "u3"],
    "q.responses.status": ["submitted", "draft", "discarded"],
    "q.suggestion": "y",
    "q.suggestion.agent": "a model with a name that is longer than the text",
}
OLD = {"external_id": "r1", "text": "Bob left", "q-suggestion": "y"}
ONE = {"user_id": "u1", "value": "x", "status": "submitted"}


@pytest.mark.parametrize(
    "record", [NESTED, FLAT, OLD | {"q": [ONE]}, OLD | {"q": {key: [ONE[key]] for key in ONE}}]
)
def test_each_layout_and_suggestions_are_no_votes(load, write, record):
    read = load(write("records.json", json.dumps([record])))
    assert (read.votes, read.texts) == ({("r1", "u1"): "x"}, ["Bob left"])
    assert read.skipped["suggested"] == 1


def test_drafts_are_counted_or_the_want_of_a_status_is_told(load, write):
    assert load(write("a.jsonl", [FLAT])).skipped == {"suggested": 1, "draft": 1, "discarded": 1}
    assert "does not tell drafts" in load(write("a.jsonl", [NESTED])).notes


def test_spans_and_unanswered_records(load, refusal, write):
    spans = [{"start": 0, "end": 3, "label": "PER"}]
    given = [{"value": spans, "user_id": "u1"}, {"value": [], "user_id": "u2"}]
    first = NESTED | {"responses": NESTED["responses"] | {"ner": given}}
    path = write("a.jsonl", [first, {"id": "r2", "fields": {"text": "Unseen"}, "responses": {}}])
    assert "'q', 'ner'" in refusal(path)
    read = load(path, label_column="ner")
    assert read.votes == {("r1", "u1"): [("Bob", "PER")], ("r1", "u2"): []}
    assert read.items == ["r1", "r2"]


def test_parallel_lists_must_be_parallel(refusal, write):
    assert "differ in length" in refusal(write("a.jsonl", [FLAT | {"q.responses": ["x"]}]))


def flat(text="one", **questions):
    record = {"id": "r1", "_server_id": "s", "text": text}
    for name, values in questions.items():
        record[f"{name}.responses"] = values
        record[f"{name}.responses.users"] = [f"u{number}" for number in range(len(values))]
        record[f"{name}.responses.status"] = ["submitted"] * len(values)
    return record


@pytest.mark.parametrize(("start", "end"), [(9, 13), (7, 11)])
def test_the_editor_counts_utf16_and_the_client_code_points(load, write, start, end):
    record = flat("Wow 🚀🚀 Oslo hires Ida", q=[[{"start": start, "end": end, "label": "LOC"}]])
    assert load(write("a.jsonl", [record])).votes == {("r1", "u0"): [("Oslo", "LOC")]}


@pytest.mark.parametrize("tags", [[["x"]], [["x"], None]])
def test_nothing_ticked_is_a_vote_of_whoever_submitted(load, write, tags):
    read = load(write("a.jsonl", [flat(ok=["y", "y"], tags=tags)]), label_column="tags")
    assert read.votes == {("r1", "u0"): {"x"}, ("r1", "u1"): set()}


@pytest.mark.parametrize(
    "ranks", [[["a", "b"], ["b", "a"]], [[{"value": "a", "rank": 1}, {"value": "b", "rank": 2}]]]
)
def test_a_ranking_is_no_set_of_choices(load, write, ranks):
    first, *_ = load(write("a.jsonl", [flat(best=ranks)])).dataset.answers()
    assert first.value.said() == {"ranking": ["a", "b"]}
    beside = load(write("a.jsonl", [flat(best=ranks, ok=["y", "y"])]))
    assert (beside.dataset.task, "'best' (see --questions)" in beside.notes) == (CLASSES, True)


@pytest.mark.parametrize("shape", ["names", "index", "csv", "parquet"])
def test_the_clients_dicts_and_the_hubs_tables(load, write, write_table, tmp_path, shape):
    rows = [flat(q=["x", "y"]), flat("two", q=["y"]) | {"id": "r2"}]
    if shape == "parquet":
        pyarrow, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
        parquet.write_table(pyarrow.Table.from_pylist(rows), path := tmp_path / "train.parquet")
    elif shape == "csv":  # numpy prints no commas
        cells = [[str(cell).replace(",", "\n") for cell in row.values()] for row in rows]
        path = write_table("a.csv", [list(rows[0]), *cells])
    elif shape == "names":
        path = write("a.json", json.dumps({key: [row[key] for row in rows] for key in rows[0]}))
    else:
        path = write("a.json", json.dumps({row["id"]: row for row in rows}))
    read = load(path)
    assert read.votes == {("r1", "u0"): "x", ("r1", "u1"): "y", ("r2", "u0"): "y"}
    assert read.texts == ["one", "two"]


def test_suggestions_vote_on_request(load, write):
    votes = load(write("a.jsonl", [NESTED]), predictions=True).votes
    assert votes == {("r1", "u1"): "x", ("r1", "model"): "y"}


def test_a_response_that_was_discarded_later_is_no_vote(load, write):
    before, after = flat(q=["x", "y"]), flat(q=["x", "y"])
    after["q.responses.status"] = ["discarded", "submitted"]
    assert load(write("1.jsonl", [before]), write("2.jsonl", [after])).annotators == ["u1"]


def with_status(status, **fields):
    answers = {"q.responses": ["x"], "q.responses.users": ["u"], "q.responses.status": [status]}
    return [{"id": "r", "_server_id": None, "text": "Hi", **fields, **answers}]


@pytest.mark.parametrize(
    "field", [{"post": {"user_id": "u9"}}, {"chat": [{"user_id": "u9"}]}, {"fields": "law"}]
)
def test_a_custom_field_may_have_any_keys(load, write, field):
    assert load(write("a.json", with_status("submitted", **field))).votes == {("r", "u"): "x"}


def test_an_unknown_status_stops_the_run(refusal, write):
    assert "status is unknown" in refusal(write("a.json", with_status("disputed")))
