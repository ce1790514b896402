"""A ruling changes exactly the mentions that the page lists."""

import json

import pytest

TEXTS = {
    "alone": ("York is old", [[0, 4, "LOC"]]),
    "unmarked": ("York won", []),
    "longer": ("the New York Times", [[4, 18, "ORG"]]),
    "same type": ("New York again", [[0, 8, "LOC"]]),
    "unrelated": ("Anna left", [[0, 4, "PER"]]),
}
NESTED = {"nested": ("Bank of York", [[0, 12, "ORG"], [8, 12, "LOC"]])}


def crowd_of(texts):
    return [
        {"item": f"{name} {copy}", "annotator": who, "text": text, "spans": spans}
        for name, (text, spans) in texts.items()
        for copy in range(3)
        for who in "abc"
    ]


@pytest.fixture
def changes(run, write):
    """The new spans of each kind of item whose record the rulings change in any way."""

    def of(texts, rulings, method="auto", more=()):
        crowd = write("crowd.jsonl", [*crowd_of(texts), *more])
        ruled = [
            {"annotator": "lead", "phrase": text, "label": label} for text, label in rulings.items()
        ]
        before, after = (
            run("aggregate", crowd, *files, "--trust", "lead", "--method", method)
            for files in ((), [write("rulings.jsonl", ruled)])
        )
        assert "ignored" not in after.stderr
        pairs = zip(
            *(map(json.loads, each.stdout.splitlines()) for each in (before, after)), strict=True
        )
        return {
            new["item"][:-2]: [
                (new["text"][each["start"] : each["end"]], each["label"]) for each in new["spans"]
            ]
            for old, new in pairs
            if [each | {"confidence": 1} for each in old["spans"]]
            != [each | {"confidence": 1} for each in new["spans"]]
        }

    return of


@pytest.mark.parametrize("method", ["auto", "mv", "ir"])
def test_no_span_leaves_longer_spans_whole(changes, method):
    assert changes(TEXTS, {"York": "O"}, method) == {"alone": []}


def test_a_type_replaces_the_mentions_own_and_no_longer_span(changes):
    assert changes(TEXTS, {"York": "PER"}) == {
        "alone": [("York", "PER")],
        "unmarked": [("York", "PER")],
    }


@pytest.mark.parametrize(
    ("rulings", "spans"),
    [
        ({"York": "O"}, [("Bank of York", "ORG")]),
        ({"York": "ORG"}, [("Bank of York", "ORG"), ("York", "ORG")]),
        ({"Bank of York": "PER"}, [("Bank of York", "PER"), ("York", "LOC")]),
        ({"Bank of York": "O", "York": "PER"}, [("York", "PER")]),
    ],
)
def test_among_nested_spans_only_the_one_on_the_phrase_changes(changes, rulings, spans):
    assert changes(TEXTS | NESTED, rulings)["nested"] == spans


def test_the_longer_of_two_phrases_holds(changes):
    found = changes(TEXTS, {"York": "PER", "York won": "ORG"})
    assert found["unmarked"] == [("York won", "ORG")]


def test_a_decision_on_the_whole_item_outranks_a_ruling(changes):
    decided = [
        {"item": f"alone {copy}", "annotator": "lead", "spans": [[0, 4, "LOC"]]}
        for copy in range(3)
    ]
    assert changes(TEXTS, {"York": "O"}, more=decided) == {}


def test_a_saved_model_keeps_the_rulings(run, write):
    ruling = {"annotator": "lead", "phrase": "York", "label": "PER"}
    crowd, model = write("crowd.jsonl", [*crowd_of(TEXTS), ruling]), write("model", "")
    run("train", crowd, "--trust", "lead", "-o", model)
    new = write("new.jsonl", [{"item": "n", "text": "York is old"}])
    (span,) = json.loads(run("predict", model, new).stdout)["spans"]
    assert (span["end"], span["label"]) == (4, "PER")
