from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtk import pipeline
from crowdtk.config import load_config
from crowdtk.metrics.annotators import profiles
from tests.records import read_records

TEXT = "a b c d e f g h i j k l"


def marking(annotator, *spans, item="d"):
    """An answer on TEXT, with spans counted in words."""
    spans = [[2 * start, 2 * end - 1, label] for start, end, label in spans]
    return {"item": item, "annotator": annotator, "text": TEXT, "spans": spans}


@pytest.mark.parametrize("method", ["mv", "ir", "auto"])
def test_reliability_recovers_accuracy_where_the_consensus_flatters(report, crowd, method):
    accuracies = np.array([0.95, 0.85, 0.8, 0.75, 0.7, 0.65, 0.5, 0.2])
    found = report(crowd(accuracies, 2000, 3, labels=2), "--method", method)["annotators"]
    low, high = np.array([each["interval"] for each in found]).T
    assert [each["reliability"] for each in found] == pytest.approx(accuracies, abs=0.06)
    assert ((low < accuracies) & (accuracies < high)).sum() >= 7
    assert (high - low).max() < 0.12


@pytest.mark.parametrize("method", ["mv", "auto"])
def test_two_annotators_are_not_blamed_for_each_others_mistakes(report, crowd, method):
    """They agree on 66% of the items."""
    found = report(crowd([0.8, 0.8], 1000), "--method", method)["annotators"]
    assert [each["reliability"] for each in found] == pytest.approx([0.8, 0.8], abs=0.05)


def test_answers_that_nobody_checked_change_nothing(fitted, crowd):
    records = crowd([0.9, 0.8, 0.4], 60)
    alone = [
        {"item": f"x{n}", "annotator": who, "label": "c0"}
        for n, who in enumerate(["a2"] * 300 + ["z"])
    ]
    before, after = profiles(fitted(records)), profiles(fitted(records + alone))
    assert (after[2]["answers"], after[2]["checked"]) == (360, 60)
    assert after[2]["reliability"] == pytest.approx(before[2]["reliability"], abs=0.01)
    assert (after[3]["reliability"], after[3]["interval"]) == (None, None)


def test_an_expert_settles_who_is_right(fitted, crowd):
    truth = crowd([1], 40, labels=2)
    wrong = [each | {"label": {"c0": "c1", "c1": "c0"}[each["label"]]} for each in truth]
    records = [each | {"annotator": name} for name in ("x", "y", "z") for each in wrong]
    records += truth + [each | {"annotator": "ann"} for each in truth]
    found = {each["annotator"]: each for each in profiles(fitted(records, trust=("a0",)))}
    assert found["a0"]["trusted"]
    assert found["x"]["reliability"] < 0.1 < 0.9 < found["ann"]["reliability"]


def test_confusion_counts_votes_against_the_consensus(fitted, crowd):
    records = crowd([0.9, 0.7, 0.5], 50)
    result = fitted(records)
    agreed = {each.item: each.value.name for each in result.consensus.answers()}
    for profile in profiles(result):
        own = [each for each in records if each["annotator"] == profile["annotator"]]
        cells = {(cell["consensus"], cell["given"]): cell["count"] for cell in profile["confusion"]}
        assert cells == Counter((agreed[each["item"]], each["label"]) for each in own)


def test_each_kind_of_span_error(fitted):
    truth = [(0, 2, "PER"), (3, 4, "LOC"), (5, 7, "ORG"), (8, 9, "PER")]
    slips = [(0, 2, "PER"), (3, 4, "ORG"), (5, 6, "ORG"), (10, 11, "LOC")]
    *_, profile = profiles(
        fitted([marking("ann", *truth), marking("bo", *truth), marking("cy", *slips)])
    )
    assert profile["spans"] == dict.fromkeys(
        ["exact", "wrong_type", "wrong_boundary", "extra", "missed"], 1
    )
    assert profile["reliability"] == 0.25
    cells = {(cell["consensus"], cell["given"]) for cell in profile["confusion"]}
    assert cells == {("PER", "PER"), ("LOC", "ORG"), ("ORG", "ORG"), (None, "LOC"), ("PER", None)}


def test_a_right_outer_span_does_not_excuse_a_missed_inner_one(fitted):
    outer, inner = (0, 4, "ORG"), (2, 3, "LOC")
    records = [marking("ann", outer, inner), marking("bo", outer, inner), marking("cy", outer)]
    counts = profiles(fitted(records))[2]["spans"]
    assert (counts["exact"], counts["missed"], counts["wrong_boundary"]) == (1, 1, 0)


def test_with_two_annotators_reliability_is_their_pairwise_f1(fitted):
    """The vote gives ties to the span, so against the consensus ann would be perfect."""
    ann = marking("ann", (0, 1, "X"), (2, 3, "X"), (4, 5, "X"))
    found = profiles(fitted([ann, marking("bo", (0, 1, "X"))]))
    assert found[0]["spans"]["exact"] == 3
    assert [each["reliability"] for each in found] == [0.5, 0.5]


def test_unseen_tokens_are_not_misses(fitted):
    answers = {"ann": ["B-X", "O", "B-X"], "bo": ["B-X", "O", "B-X"], "cy": ["B-X", "O", None]}
    records = [
        {"item": "s", "annotator": k, "tokens": list("abc"), "labels": v}
        for k, v in answers.items()
    ]
    profile = profiles(fitted(records))[2]
    assert (profile["spans"]["missed"], profile["reliability"]) == (0, 1)


def test_choices_are_scored_as_sets(fitted):
    answers = {"ann": ["x", "y"], "bo": ["x", "y"], "cy": ["x"]}
    profile = profiles(
        fitted([{"item": 1, "annotator": k, "label": v} for k, v in answers.items()])
    )[2]
    assert (profile["measure"], profile["reliability"]) == ("f1", 0.6667)
    assert {"consensus": "y", "given": None, "count": 1} in profile["confusion"]


@given(
    st.lists(
        st.lists(st.sampled_from(["O", "B-X", "I-X", "B-Y"]), min_size=8, max_size=8),
        min_size=2,
        max_size=4,
    )
)
def test_span_errors_match_a_plain_count(answers):
    records = [
        {"item": "s", "annotator": who, "tokens": list("abcdefghi"), "labels": ["B-Z", *tags]}
        for who, tags in enumerate(answers)
    ]
    dataset = read_records(records).dataset
    result = pipeline.aggregate(dataset, load_config(flags={"method": "mv"}))
    agreed = set(zip(*result.consensus.spans()[0], strict=True))
    marked, by = dataset.layers[0].marked(dataset.corpus)

    def touches(span, others):
        return any(span[0] < other[1] and other[0] < span[1] for other in others)

    for who, profile in enumerate(profiles(result)):
        own = set(zip(*np.array(marked)[:, by == who], strict=True))
        counts, bounds = profile["spans"], {span[:2] for span in agreed}
        assert counts["exact"] == len(own & agreed)
        assert counts["wrong_type"] == sum(span[:2] in bounds for span in own - agreed)
        assert counts["extra"] == sum(not touches(span, agreed) for span in own)
        assert counts["missed"] == sum(not touches(span, own) for span in agreed)
        assert sum(counts.values()) - counts["missed"] == len(own)
