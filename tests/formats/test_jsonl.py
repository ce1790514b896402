import json
import random

import pytest

import crowdtk
from crowdtk.reading.read import read_labelling
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import HEAD_BYTES
from crowdtk.tasks import CLASSES
from tests.records import read_records

VOTE = {"item": "t", "annotator": "ann", "label": "x"}
SPANS = {"item": "d", "annotator": "ann", "text": "FGF1 binds"}


def test_text_is_stated_once_anywhere_and_items_without_votes_stay(write, load):
    votes = write("votes.jsonl", [{"item": "d", "annotator": "ann", "spans": [[0, 4, "GENE"]]}])
    loaded = load(votes, write("texts.jsonl", [{"item": each, "text": "FGF1 b"} for each in "ed"]))
    assert (loaded.items, loaded.votes) == (["d", "e"], {("d", "ann"): [("FGF1", "GENE")]})


def test_nothing_found_differs_from_not_seen(write, load):
    loaded = load(
        write("s.jsonl", [SPANS | {"spans": []}, SPANS | {"annotator": "bo", "spans": None}])
    )
    assert (loaded.votes, loaded.skipped) == ({("d", "ann"): []}, {"empty": 1})


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps([VOTE]),
        json.dumps([VOTE], indent=2),
        json.dumps(VOTE, indent=2),
        f"\n{json.dumps(VOTE)}\r\n \r\n".encode("utf-16"),
        [{"Task": "t", "worker": " ann", "Label": "x", "seconds": 3, "confidence": 5}],
    ],
)
def test_json_however_it_is_saved(write, load, saved):
    assert load(write("votes.txt", saved)).votes == {("t", "ann"): "x"}


def test_only_a_line_feed_ends_a_line(write, load):
    text = "a\x85b\u2028c"
    path = write("t.jsonl", json.dumps({"item": "t", "text": text}, ensure_ascii=False))
    assert load(path).texts == [text]


def test_measurements_name_labels_and_annotators():
    words = [
        {"annotator": "bo", "word": "sunny", "label": "y", "text": "an example", "gain": 1},
        {"annotator": "bo", "phrase": "New York", "label": "y", "value": 0.8},
        {"annotator": "bo", "regex": " [:;]", "label": "x"},
        {"annotator": "cy", "proportion": 0, "label": "z"},
    ]
    dataset = read_records([VOTE, *words, words[0]]).dataset
    assert (dataset.label_names, dataset.annotators) == (("x", "y", "z"), ("ann", "bo", "cy"))
    found = [(each.pattern, each.value) for each in dataset.layers[0].measurements]
    assert found == [("New York", 0.8), (" [:;]", 1), ("sunny", 1), ("", 0)]


def test_measurements_go_to_their_choices_layer_and_o_is_no_span_type():
    word = {"annotator": "bo", "word": "w", "label": "y"}
    layers = read_records([VOTE | {"label": ["x"]}, word]).dataset.layers
    assert [[each.label for each in layer.measurements] for layer in layers] == [[], ["yes"]]
    dataset = read_records([SPANS | {"spans": []}, word, word | {"label": "O"}]).dataset
    assert dataset.label_names == ("y",)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ('{"item": "t",', "bad JSON at column"),
        ("[1]", "each line is a list of 1"),
        ("[" * 5000, "bad JSON"),
        ({"item": "t", "annotator": "a", "lable": "x"}, "no answer among the fields"),
        ({"annotator": "a", "label": "x"}, "this answer names no item"),
        (VOTE | {"item": {}}, '"item" is an object'),
        (VOTE | {"item": 10**30}, '"item" is not an exact number'),
        (VOTE | {"label": [["x"]]}, "a choice is a list"),
        (VOTE | {"text": 3}, '"text" is a whole number'),
        (VOTE | {"spans": []}, "a line may hold only one"),
        (SPANS | {"spans": []}, "this answer is character spans, but v.jsonl:1 is a label"),
        ({"annotator": "a", "regex": "(", "label": "x"}, ""),
        ({"annotator": "a", "word": "w", "label": "x", "value": 1.5}, "the share 1.5 is not"),
        ({"annotator": "a", "proportion": -1, "label": "x"}, "the share -1 is not"),
        ({"annotator": "a", "proportion": "most", "label": "x"}, "the share is the string"),
        ({"annotator": "a", "word": "w"}, '"label" is missing'),
    ],
)
def test_faults_name_their_line(write, refusal, record, message):
    line = record if isinstance(record, str) else json.dumps(record)
    path = write("v.jsonl", f"{json.dumps(VOTE)}\n\n{line}\n")
    assert refusal(path).startswith(f"v.jsonl:3: {message}")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (SPANS | {"spans": [[5, 11, "X"]]}, "the span 5-11 does not lie in a text of 10"),
        (SPANS | {"spans": [[4, 0, "X"]]}, "the span 4-0"),
        (SPANS | {"spans": [[0, 1.5, "X"]]}, "a span's end is 1.5"),
        (SPANS | {"spans": [[0, 4]]}, "a span is a list of 2"),
        (SPANS | {"text": None, "spans": []}, "item 'd' has spans but no text"),
        (SPANS | {"tokens": ["a", "b"], "labels": ["O"]}, "1 labels for the 2 tokens"),
        ({"item": "d", "annotator": "a", "labels": ["x", "y"]}, "2 labels for the 0 tokens"),
    ],
)
def test_faults_in_sequences_name_their_line(write, refusal, record, message):
    assert refusal(write("v.jsonl", [record])).startswith(f"v.jsonl:1: {message}")


@pytest.mark.parametrize("kind", ["label", "choices", "labels", "spans"])
def test_the_order_of_rows_never_matters(kind):
    rng = random.Random(0)
    answers = {
        "label": lambda: {"label": rng.choice("xyz")},
        "choices": lambda: {"label": rng.sample("xyz", rng.randrange(3))},
        "labels": lambda: {"tokens": list("abc"), "labels": rng.choices(["O", "B-X", None], k=3)},
        "spans": lambda: {"text": "a b c", "spans": [[0, rng.choice([1, 3]), rng.choice("XY")]]},
    }[kind]
    rows = [
        {"item": rng.choice("tuv"), "annotator": rng.choice("ab"), **answers()} for _ in range(30)
    ]

    def read():
        rng.shuffle(rows)
        dataset = read_records(rows).dataset
        return dataset.label_names, sorted(dataset.answers(), key=lambda a: (a.item, a.annotator))

    assert read() == read() == read()


def test_conflicting_repeats_share_one_vote(write, load):
    loaded = load(write("v.jsonl", [VOTE | {"label": label} for label in "xzyz"]))
    assert loaded.dataset.evidence.counts(1).tolist() == [[0.25, 0.25, 0.5]]
    assert (loaded.skipped, loaded.repairs) == ({}, 4)


def test_repeats_on_other_tokens_add_up(write, load):
    row = {"item": "s", "annotator": "ann", "tokens": ["a", "b"]}
    path = write("v.jsonl", [row | {"labels": ["N", None]}, row | {"labels": [None, "V"]}])
    assert load(path).votes == {("s", "ann"): "N V"}


def test_labels_are_renamed_merged_and_dropped(write, load):
    rename = {"a": "x", "b": "x", "skip": ""}
    rows = [VOTE | {"annotator": label, "label": label} for label in rename]
    loaded = load(write("v.jsonl", rows), rename=rename)
    assert (list(loaded.votes.values()), loaded.skipped) == (["x", "x"], {"dropped": 1})
    assert load(write("c.conll", "u B-a\nv I-b\nw B-skip\n"), rename=rename).votes == {
        ("1", "1"): "B-x I-x O"
    }
    spans = write("s.jsonl", [SPANS | {"spans": [[0, 4, "a"], [5, 10, "skip"]]}])
    assert load(spans, rename=rename).votes == {("d", "ann"): [("FGF1", "x")]}


def test_labels_that_differ_only_in_case_are_one(write, load):
    rows = [VOTE, VOTE | {"annotator": "bo", "label": "X"}]
    assert "'x' as 'X'" in load(write("v.jsonl", rows)).notes


def test_a_labelling_keeps_confidences_nulls_and_order(write):
    rows = [
        {"label": "a", "confidence": 0.5, "probabilities": {"a": 0.5, "b": 0.5}},
        {"label": None},
    ]
    labelling = read_labelling(write("p.jsonl", rows), InputSettings(rename={"b": "a"}))
    assert (labelling.task, labelling.has_ids) == (CLASSES, False)
    found = [
        (x.value and x.value.name, x.confidence, x.value and x.value.probabilities)
        for x in labelling.answers
    ]
    assert found == [("a", 0.5, {"a": 1.0}), (None, None, None)]


def test_a_crowd_is_refused_as_gold(write, run):
    path = write("v.jsonl", [VOTE, VOTE | {"annotator": "bo", "label": "y"}])
    assert "v.jsonl:2: item 't' is labelled" in run("evaluate", path, "--gold", path, code=1).stderr


def test_a_large_file_of_bare_votes_is_read_as_its_records_are(write):
    rows = [
        {"task": at // 3, "worker": f" w{at % 3}", "label": "xyz"[at % 7 % 3]} for at in range(3000)
    ]
    path = write("v.jsonl", rows)
    assert path.stat().st_size > HEAD_BYTES
    assert list(crowdtk.read(path)) == list(crowdtk.read(rows))
