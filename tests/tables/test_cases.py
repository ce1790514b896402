"""Tables, JSON and CoNLL as people keep them. The content is invented, and the crowds simulated."""

import json
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def within(monkeypatch):
    return lambda case: monkeypatch.chdir(CASES / case)


@pytest.fixture
def inspected(run):
    return lambda *arguments: json.loads(run("inspect", *arguments, "--json").stdout)


@pytest.fixture
def voted(run):
    def labels(*arguments):
        lines = run("aggregate", *arguments, "--method", "mv", "--to", "jsonl").stdout.splitlines()
        return [json.loads(line) for line in lines]

    return labels


ANONYMOUS = 0
PEOPLE = "ann.csv bo.csv"


@pytest.mark.parametrize(
    ("case", "arguments", "items", "answers", "annotators", "labels"),
    [
        ("R-NA", "in.csv", 3, 4, 2, "neg pos"),
        ("abstain-minus-one", "in.csv", 40, 80, 5, "0 1"),
        ("category-column", "in.csv", 2, 4, 2, "neg pos"),
        ("comment-taken-as-text", PEOPLE, 12, 24, 2, "polite rude"),
        ("conll-index-column", "ann.conll bo.conll", 2, 4, 2, "ORG PER"),
        ("conll-pos-and-crowd", "in.conll", 2, 6, 3, "MISC ORG PER"),
        ("conll-pos-and-crowd", "in.conll --wide-columns 3,5", 2, 4, 2, "MISC ORG PER"),
        ("count-table", "in.csv", 6, 30, ANONYMOUS, "negative neutral positive"),
        ("count-table-with-class", "in.csv", 12, 36, ANONYMOUS, "neither polite rude"),
        ("json-keyed-by-item", "in.json", 5, 15, 3, "0 1"),
        ("json-keyed-by-item", "in.json --label-column annotations", 5, 15, 3, "0 1"),
        ("json-list-of-votes", "in.jsonl", 6, 30, ANONYMOUS, "polite rude"),
        ("json-list-of-votes", "in.jsonl --label-column annotator_labels", 6, 30, 0, "polite rude"),
        ("json-nested-annotations", "in.jsonl", 5, 20, 4, "Negative Neutral Positive"),
        ("json-nested-annotators", "in.jsonl", 5, 20, 4, "Negative Neutral Positive"),
        ("json-wide", "in.jsonl", 5, 20, 4, "Negative Neutral Positive"),
        ("json-wide", "in.jsonl --wide-columns annotator_0,annotator_1", 5, 10, 2, None),
        ("long-composite-item", "in.csv", 12, 36, 3, "0 1"),
        ("long-composite-item", "in.csv --item-column conv_id,bot_says", 12, 36, 3, "0 1"),
        ("long-no-annotator", "in.csv", 10, 50, ANONYMOUS, "polite rude"),
        ("long-numeric-user-id", "in.csv", 300, 600, 12, "1.0 2.0 3.0 4.0 5.0"),
        ("long-one-hot", "in.csv", 5, 20, 4, "anger calm joy"),
        ("long-one-hot", "in.csv --wide-columns joy,anger,calm", 5, 20, 4, "anger calm joy"),
        ("missing-written-as-NA", "in.csv", 12, 24, 5, "neg pos"),
        ("number-spellings", f"{PEOPLE} cy.csv", 12, 36, 3, "0 0.5 1"),
        ("raters-in-rows-form", "in.csv", 5, 20, 4, "Negative Neutral Positive"),
        ("raters-in-rows-matrix", "in.csv", 8, 24, 3, "0 1 2 3"),
        ("raters-in-rows-matrix", "in.csv --annotator-column rater", 8, 24, 3, "0 1 2 3"),
        ("same-id-edited-text", f"{PEOPLE} cy.csv --join id", 12, 36, 3, "polite rude"),
        ("status-column", "st.csv", 2, 3, 2, "ham spam"),
        ("tar-cut", "whole.tar", 3, 9, 3, None),
        ("task-column", "in.csv", 4, 12, 3, "n y"),
        ("token-table", "in.csv", 2, 4, 2, "MISC ORG PER"),
        ("votes-in-one-cell", "in.csv", 30, 120, ANONYMOUS, "1 2 3"),
        ("votes-in-one-cell", "in.csv --label-column Responses", 30, 120, ANONYMOUS, "1 2 3"),
        ("wide-final-column", "in.csv", 40, 120, 3, "0 1"),
        ("wide-gold-and-count-columns", "in.csv", 40, 160, 4, "polite rude"),
        ("wide-label-annotator-pairs", "in.csv", 40, 120, 5, "0 1"),
        ("wide-late-remarks", "in.csv", 204, 404, 2, "x y"),
        ("wide-with-user-column", "in.csv", 20, 60, 3, "0 1"),
        ("wide-with-user-column", "in.csv --wide-columns A1,A2,A3", 20, 60, 3, "0 1"),
        ("wide-worker-label-pairs", "in.csv", 12, 24, 3, "x y"),
        ("xlsx-merged-cells", "votes.xlsx", 2, 6, 3, None),
        ("zero-width", "in.csv", 1, 4, 4, "neg pos"),
        (
            "annotator-column-drops-second-name",
            "votes.csv --annotator-column judge,sample",
            4,
            16,
            4,
            None,
        ),
        ("answer-column-joins-the-id", "in.csv", 50, 300, 40, "False True"),
        ("compared-pairs", "in.csv", 6, 36, 3, None),
        ("counts-with-a-blank-id", "in.csv", 12, 120, ANONYMOUS, "rain snow sun"),
        ("counts-without-header", "in.csv", 40, 120, ANONYMOUS, None),
        ("counts-without-header", "in.csv --layout counts", 40, 120, ANONYMOUS, None),
        ("judge-folders-gold-called-label", "judges", 12, 36, 3, "1 2"),
        ("labels-two-lists-deep", "ann.json bo.json", 16, 32, 2, "fine wrong"),
        (
            "labels-two-lists-deep",
            "ann.json bo.json --label-column versions.words.label",
            16,
            32,
            2,
            None,
        ),
        ("nested-counts-as-annotators", "votes.jsonl", 10, 50, ANONYMOUS, "human machine"),
        ("people-in-rows-without-ids", "in.csv --layout transposed", 8, 200, 25, None),
        ("row-counter-called-annotation", "in.csv", 10, 60, 34, "False True"),
        ("single-rule-abstains", "in.csv", 12, 4, 1, "1"),
        ("token-span-lists", "ann.json bo.json", 4, 8, 2, "person place"),
        (
            "token-table-without-blank-lines",
            "ann bo --text-column tok --label-column quote",
            1,
            2,
            2,
            None,
        ),
        (
            "token-table-without-blank-lines",
            "ann bo --label-column quote --task tokens",
            1,
            2,
            2,
            None,
        ),
    ],
)
def test_counts(within, inspected, case, arguments, items, answers, annotators, labels):
    within(case)
    found = inspected(*arguments.split())
    (question,) = found["questions"]
    assert (question["items"], question["answers"]) == (items, answers)
    assert len(question["annotators"]) == annotators
    assert labels is None or sorted(question["labels"]) == labels.split()


@pytest.mark.parametrize(
    ("case", "labels"),
    [
        ("count-table/in.csv", "positive neutral negative negative positive neutral"),
        ("long-one-hot/in.csv", "joy anger calm joy anger"),
        ("raters-in-rows-form/in.csv", "Positive Negative Neutral Positive Negative"),
        ("status-column/st.csv", "spam ham"),
    ],
)
def test_the_vote(voted, case, labels):
    assert [each["label"] for each in voted(CASES / case)] == labels.split()


def test_anonymous_votes_give_their_share_as_confidence(voted):
    assert voted(CASES / "long-no-annotator/in.csv")[0]["confidence"] == 0.8


@pytest.mark.parametrize(
    ("case", "alpha"), [("missing-written-as-NA", 1), ("wide-final-column", 0.389)]
)
def test_agreement_is_that_of_the_annotators_alone(run, case, alpha):
    report = json.loads(run("report", CASES / case / "in.csv", "--json").stdout)
    assert report["agreement"]["overall"]["alpha"]["value"] == pytest.approx(alpha, abs=5e-4)


def test_abstentions_are_told_and_leave_the_right_labels(within, run):
    within("abstain-minus-one")
    told = run("aggregate", "in.csv", "--method", "mv", "--gold", "truth.csv").stderr
    assert "'-1' was read as no vote" in told
    assert "accuracy 1.000" in told


@pytest.mark.parametrize("case", ["conll-index-column/ann.conll", "token-table/in.csv"])
def test_the_words_are_the_tokens(voted, case):
    assert voted(CASES / case)[-1]["tokens"] == ["Peter", "ran"]


def test_the_words_are_the_tokens_to_predict(run, samples, tmp_path, write):
    run("train", samples / "ann.conll", "--method", "mv", "-o", model := tmp_path / "m.model")
    for path in (CASES / "conll-index-column/ann.conll", write("n.conll", "1\tPeter\n2\tran\n")):
        last = run("predict", model, path, "--to", "jsonl").stdout.splitlines()[-1]
        assert json.loads(last)["tokens"] == ["Peter", "ran"]


def test_a_carriage_return_in_a_workbook_counts_as_one_character(voted):
    (found,) = voted(CASES / "xlsx-carriage-return/spans.xlsx")
    span = found["spans"][0]
    assert (found["text"], found["text"][span["start"] : span["end"]]) == (
        "Hello\r\nOslo is nice",
        "Oslo",
    )


def test_files_are_the_annotators_on_request(within, inspected):
    within("per-person-extra-columns")
    flags = ["--label-column", "Relevance (1-5)", "--annotator-from", "file"]
    (question,) = inspected("ann.csv", "bo.csv", *flags)["questions"]
    assert (question["items"], question["annotators"]) == (20, {"ann": 20, "bo": 20})


@pytest.mark.parametrize(
    ("case", "questions", "annotators"),
    [
        ("question-column/q.csv", "toxic helpful", "ann bo"),
        ("wide-several-questions/in.csv", "rude spam threat", "1 2 3"),
        ("wide-two-questions/in.csv", "topic tone", "ann bo"),
        ("question-called-source/in.csv", "source urgent label", "annotator1 annotator2"),
        ("rare-code-not-read/coded.csv", "severity sexist racist", "ann bo cy"),
    ],
)
def test_plain_questions_need_no_flag(inspected, case, questions, annotators):
    found = inspected(CASES / case)["questions"]
    assert [each["question"] for each in found] == questions.split()
    assert all(sorted(each["annotators"]) == annotators.split() for each in found)


@pytest.mark.parametrize(
    ("case", "inputs", "right"),
    [
        ("long-no-annotator-several-scales", "in.csv", [(10, 0, 50)] * 3),
        ("item-traits-taken-for-annotators", "in.csv", [(8, 6, 48)] * 3),
        ("offered-questions-omit-one", "ann.csv bo.csv", [(30, 2, 60)] * 3),
        ("people-in-rows-without-ids", "in.csv", [(8, 25, 200)]),
        ("survey-one-response-per-item", "in.csv", [(15, 2, 30)] * 3),
    ],
)
def test_one_offered_command_is_right(within, run, commands, case, inputs, right):
    within(case)
    offers = commands("inspect", *inputs.split(), "--json")
    assert right in [sizes(json.loads(run(*each).stdout)) for each in offers]


@pytest.mark.parametrize(
    ("case", "inputs", "right"),
    [
        ("sheet-per-person-several-questions", "ann.xlsx bo.xlsx", [(20, 2, 40)] * 3),
        ("form-with-two-repeated-questions", "in.csv", [(8, 6, 48), (24, 6, 144)]),
        ("question-called-source", "in.csv --questions source,label", [(20, 2, 40)] * 2),
    ],
)
def test_each_questions_counts(within, inspected, case, inputs, right):
    within(case)
    assert sizes(inspected(*inputs.split())) == right


def sizes(found):
    return [
        (each["items"], len(each["annotators"]), each["answers"]) for each in found["questions"]
    ]


@pytest.mark.parametrize("name", ["i.tar", "bad-header.tar"])
def test_a_damaged_tar_is_an_error(run, name):
    assert "damaged or cut short" in run("convert", CASES / "tar-cut" / name, code=1).stderr
