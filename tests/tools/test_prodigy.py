import json

import pytest


def decision(session, input_hash=1, answer="accept", **more):
    return {"text": "Bob left", "_input_hash": input_hash, "answer": answer} | {
        "_session_id": session,
        **more,
    }


BOB = {"start": 0, "end": 3, "token_start": 0, "token_end": 0, "label": "PER"}


def test_in_manual_tasks_only_accept_is_a_vote(load, write):
    manual = {"_view_id": "ner_manual"}
    lines = [
        decision("ner-ann", spans=[BOB], _task_hash=1, **manual),
        decision("ner-bo", _task_hash=2, **manual),
        decision("ner-cy", answer="reject", spans=[BOB], **manual),
        decision("ner-di", answer="ignore", **manual),
    ]
    read = load(write("ner.jsonl", lines))
    assert read.votes == {("1", "ann"): [("Bob", "PER")], ("1", "bo"): []}
    assert read.skipped == {"rejected": 1, "ignored": 1}


def test_choices_with_numbered_options(load, write):
    lines = [
        decision("d-ann", accept=[0]),
        decision("d-bo", accept=[]),
        decision("d-cy", answer="reject", accept=[1]),
    ]
    read = load(write("d.jsonl", lines))
    assert (read.votes, read.skipped) == ({("1", "ann"): "0"}, {"empty": 1, "rejected": 1})


def test_in_binary_tasks_reject_is_a_no(load, write):
    binary = {"_view_id": "classification"}
    lines = [
        decision("d-ann", label="SPORT", **binary),
        decision("d-ann", answer="reject", label="ART", **binary),
        decision("d-bo", answer="reject", label="SPORT", **binary),
    ]
    assert load(write("d.jsonl", lines)).votes == {
        ("1:SPORT", "ann"): "accept",
        ("1:SPORT", "bo"): "reject",
        ("1:ART", "ann"): "reject",
    }


def test_one_person_across_datasets_but_never_two_people_as_one(load, write):
    lines = [decision("week1-ann", 1, accept=["x"]), decision("week2-ann", 2, accept=["x"])]
    assert load(write("d.jsonl", lines)).annotators == ["ann"]
    lines = [decision("d-team1-ann", accept=["x"]), decision("d-team2-ann", accept=["y"])]
    assert load(write("d.jsonl", lines)).annotators == ["d-team1-ann", "d-team2-ann"]


def test_unnamed_sessions_are_named_after_the_file(load, write):
    ann = write("ann.jsonl", [decision(None, accept=["x"])])
    bo = write("bo.jsonl", [decision("2022-05-17_13-31-45", accept=["y"])])
    assert load(ann, bo).votes == {("1", "ann"): "x", ("1", "bo"): "y"}


def test_own_ids_name_the_items_only_where_they_match_the_hashes(load, write):
    lines = [decision("d-ann", accept=["x"], id="a"), decision("d-bo", accept=["x"], id="a")]
    assert load(write("d.jsonl", lines)).items == ["a"]
    lines[1]["id"] = "b"
    assert load(write("d.jsonl", lines)).items == ["1"]


def test_a_stale_surface_does_not_move_a_span(load, write):
    read = load(write("d.jsonl", [decision("d-ann", spans=[BOB | {"text": "Robert"}])]))
    assert read.votes == {("1", "ann"): [("Bob", "PER")]}


def test_a_review_gives_votes_and_gold(load, write):
    versions = [{"spans": [BOB], "sessions": ["d-ann", "d-bo"]}, {"sessions": ["d-cy"]}]
    review = decision("gold-lead", spans=[BOB], versions=versions, _view_id="review")
    read = load(write("gold.jsonl", [review | {"view_id": "ner_manual"}]))
    bob = [("Bob", "PER")]
    assert read.votes == {("1", "ann"): bob, ("1", "bo"): bob, ("1", "cy"): []}
    assert read.gold == {"1": bob}


def test_written_spans_lie_on_written_tokens(run, write):
    record = {"item": "d", "annotator": "a", "text": "ex-NewYork mayor", "spans": [[6, 16, "X"]]}
    line = json.loads(run("convert", write("a.jsonl", [record]), "--to", "prodigy").stdout)
    (span,) = line["spans"]
    assert [token["text"] for token in line["tokens"]] == ["ex", "-", "New", "York", "mayor"]
    assert (span["token_start"], span["token_end"]) == (3, 4)


def test_yes_or_no_tasks_of_versions_that_record_no_view(load, write):
    lines = [decision("d-ann", answer="reject", label="RUDE", spans=[])]
    assert load(write("d.jsonl", lines)).votes == {("1:RUDE", "ann"): "reject"}
    proposed = [{"start": at, "end": at + 3, "label": "PER", "score": 0.5} for at in (0, 4)]
    lines = [decision("d-a", spans=proposed[:1]), decision("d-a", 1, "reject", spans=proposed[1:])]
    votes = load(write("d.jsonl", lines)).votes
    assert votes == {("1:PER@0-3", "a"): "accept", ("1:PER@4-7", "a"): "reject"}


@pytest.mark.parametrize(
    ("sessions", "expected"),
    [
        (["news-anne-marie", "news-jean-marie", "news-bo"], ["anne-marie", "bo", "jean-marie"]),
        (["my-news-ann", "my-news-bo"], ["ann", "bo"]),
        (["news-ann", "news-v2-ann"], ["ann"]),
        (["news-rater-1", "news-rater-2"], ["rater-1", "rater-2"]),
    ],
)
def test_hyphens_in_names_and_datasets(load, write, sessions, expected):
    lines = [decision(session, at, accept=["x"]) for at, session in enumerate(sessions)]
    assert load(write("d.jsonl", lines)).annotators == expected


def test_sessions_that_may_be_two_people_are_told_with_a_flag_that_parts_them(load, write):
    sessions = ["news-anne-marie", "news-jean-marie"]
    path = write("d.jsonl", [decision(each, at, accept=["x"]) for at, each in enumerate(sessions)])
    assert "--annotator-column _session_id" in load(path).notes
    assert load(path, annotator_column="_session_id").annotators == sessions


def test_each_highlighted_mention_is_an_item(load, write):
    mentions = [[{"start": at, "end": at + 3, "label": "E"}] for at in (0, 4)]
    lines = [
        decision("d-ann", _view_id="choice", spans=spans, accept=[label])
        for spans, label in zip(mentions, "xy", strict=True)
    ]
    assert load(write("d.jsonl", lines)).votes == {("1:E@0-3", "ann"): "x", ("1:E@4-7", "ann"): "y"}
    assert load(write("d.jsonl", lines[:1])).items == ["1"]


@pytest.mark.parametrize(
    ("view", "key"), [("text_input", "user_input"), ("text_input", "animal"), ("blocks", "animal")]
)
def test_typed_text_is_the_answer_and_not_the_accept_button(load, write, view, key):
    lines = [decision("d-ann", _view_id=view, **{key: "cat"})]
    assert load(write("d.jsonl", lines)).votes == {("1", "ann"): "cat"}


def test_boxes_are_refused_and_relations_are_counted(load, refusal, write):
    assert "shapes on an image" in refusal(
        write("d.jsonl", [decision("a", _view_id="image_manual")])
    )
    line = decision("d-ann", spans=[BOB], tokens=[], relations=[{"head": 0, "child": 1}])
    assert "1 relation not read" in load(write("d.jsonl", [line]), task="spans").notes


def test_the_later_decision_stands(load, write):
    lines = [decision("d-ann", accept=[to], _timestamp=at) for to, at in (("y", 20), ("x", 10))]
    read = load(write("d.jsonl", lines))
    assert (read.votes, read.dataset.history.batches) == ({("1", "ann"): "y"}, ("d",))


def test_highlights_without_labels_are_no_question(load, write):
    task = {"text": "Mint tea", "_input_hash": 1, "_view_id": "blocks", "_session_id": "tea-ann"}
    task |= {
        "spans": [{"start": 0, "end": 4, "pattern": 7}],
        "accept": ["herb"],
        "answer": "accept",
    }
    assert load(write("a.jsonl", [task])).votes == {("1", "ann"): "herb"}
