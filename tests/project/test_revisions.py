"""The latest state of an answer stands."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crowdtk
from crowdtk.data.answer_table import ANONYMOUS
from crowdtk.data.answers import Answer, Revision, Span
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.tokens.answer import Tags


def vote(label, who="ann", item="t", **revision):
    return Answer(
        item, who, value=Label(label), revision=Revision(**revision) if revision else None
    )


def labels(reading):
    return [each.value.name for each in reading.dataset.answers()]


def skipped(reading):
    return {reason: tally.count for reason, tally in reading.account.skipped.items()}


@pytest.mark.parametrize(
    ("inputs", "standing"),
    [
        ([vote("a", id="1", time=1), vote("b", id="1", time=2)], ["b"]),
        ([vote("b", id="1", time=1), vote("a", id="2", time=2), vote("c", id="3", time=0)], ["a"]),
        ([vote("a", id="1", time=1), vote(None, id="1", time=1, rejected=True)], []),
        ([vote("a", id="1"), vote(None, id="1", rejected=True)], []),
        ([vote("a", id="1", time=3), vote(None, id="1", time=2, rejected=True)], ["a"]),
        ([vote("a", id="1", time=1), vote(None, id="2", time=2, rejected=True)], ["a"]),
        ([vote("a", time=1), vote("b", time=2), vote(None, time=3, rejected=True)], []),
        ([vote("a", time=1), vote(None, time=2, rejected=True), vote("b", time=3)], ["b"]),
        ([vote("a"), vote("a", rejected=True)], []),
    ],
)
def test_ids_times_and_statuses_decide_in_any_order_of_files(assembled, inputs, standing):
    for order in permutations(inputs):
        (reading,) = assembled(*([each] for each in order), strict=True)
        assert labels(reading) == standing
        assert reading.dataset.label_names == tuple(standing)


@pytest.mark.parametrize(
    ("first", "second", "standing"),
    [
        (vote("a"), vote("b"), ["b"]),
        (vote("b"), vote("a"), ["a"]),
        (vote("a", time=9), vote("b"), ["b"]),
        (vote("a"), vote(None, rejected=True), []),
        (vote("a", rejected=True), vote("b"), ["b"]),
        (vote("a", rejected=True), vote("a", approved=True), ["a"]),
        (vote("a"), (vote(None), "cancelled"), []),
        ((vote(None), "cancelled"), vote("a"), ["a"]),
    ],
)
def test_without_them_the_later_input_stands(assembled, first, second, standing):
    assert labels(*assembled([first], [second])) == standing


def test_repeats_in_one_file_without_times_share_one_vote(assembled):
    (reading,) = assembled([vote("c")], [vote("b"), vote("b"), vote("a")])
    assert (labels(reading), skipped(reading)) == (["a", "b", "b"], {"replaced": 1})
    assert reading.dataset.evidence.counts(1).tolist() == [pytest.approx([1 / 3, 2 / 3])]


def test_a_rejected_row_removes_only_the_copies_above_it(assembled):
    rejected = vote("a", rejected=True)
    assert labels(*assembled([vote("a"), rejected])) == []
    assert labels(*assembled([rejected, vote("a")])) == ["a"]
    assert labels(*assembled([vote("b"), rejected])) == ["b"]


def test_the_account_tells_copies_from_changes(assembled):
    week1 = [vote("a"), vote("a", "bo"), vote("a", "cy")]
    (reading,) = assembled(week1, [vote("a"), vote("b", "bo"), vote("a", "cy", rejected=True)])
    assert skipped(reading) == {"rejected": 1, "since rejected": 1, "repeated": 1, "replaced": 1}
    assert reading.account.as_json()["skipped"]["replaced"] == {
        "count": 1,
        "locations": ["input1"],
        "later_states": ["input2"],
    }


def test_an_edit_replaces_all_spans_and_all_choices(assembled):
    marked = [
        [Answer("t", "ann", "Bo ran", value=TextSpans(each))] for each in ([Span(0, 2, "X")], [])
    ]
    assert [each.value.spans for each in assembled(*marked)[0].dataset.answers()] == [[]]
    rows = [vote("a"), vote("b")], [vote("b"), vote("c")]
    (reading,) = assembled(*rows, task="choices")
    assert [each.value.names for each in reading.dataset.answers()] == [["b", "c"]]


def test_an_earlier_answer_speaks_for_tokens_that_the_later_skips(assembled):
    said = (["A", "A", "A"], ["B", "B", None], ["C", None, None])
    (reading,) = assembled(*([Answer("t", "ann", tokens="xyz", value=Tags(each))] for each in said))
    assert [each.value.tags for each in reading.dataset.answers()] == [["C", "B", "A"]]


def test_anonymous_copies_are_known_by_their_ids(assembled):
    week1 = [vote("a", ANONYMOUS, id="1", time=1), vote("a", ANONYMOUS, id="2", time=1)]
    week2 = [week1[0], vote("b", ANONYMOUS, id="2", time=2), vote("b", ANONYMOUS, id="3", time=2)]
    assert sorted(labels(*assembled(week2, week1))) == ["a", "b", "b"]


def test_a_later_ruling_on_a_word_replaces_the_earlier():
    texts = [{"item": "t", "text": "sunny"}]
    first, second = ([{"annotator": "cy", "word": "sunny", "label": each}] for each in "ab")
    assert [each["label"] for each in crowdtk.read(texts, first, second) if "word" in each] == ["b"]


def test_a_folder_is_read_in_the_order_of_its_numbers(write, run, tmp_path):
    files = [
        write(f"answers/week{week}.csv", f"item,annotator,label\nt,ann,{label}\n")
        for week, label in ((10, "late"), (2, "early"))
    ]
    assert '"late"' in run("convert", tmp_path / "answers").stdout
    by_name = run("convert", *files)
    assert '"early"' in by_name.stdout
    assert "name their folder" in by_name.stderr


# An event is an item, an annotator, and a new label or else a rejection of the last one.
EVENTS = st.tuples(st.sampled_from("st"), st.sampled_from("pq"), st.sampled_from([*"abc", None]))


@given(st.lists(EVENTS, min_size=1, max_size=20), st.randoms(use_true_random=False))
def test_any_exports_of_a_project_give_its_last_state(assembled, events, random):
    project, exports = {}, []
    for time, (item, who, label) in enumerate(events):
        state = {"id": item + who, "time": time, "rejected": label is None}
        project[item, who] = vote(label, who, item, **state)
        exports.append(list(project.values()))
    chosen = [exports[-1], *random.sample(exports, min(3, len(exports)))]
    random.shuffle(chosen)
    dataset = assembled(*chosen)[0].dataset
    last = {pair: each.value.name for pair, each in project.items()}
    found = {(each.item, each.annotator): each.value.name for each in dataset.answers()}
    assert found == {pair: label for pair, label in last.items() if label}
    history = dataset.history
    rows = zip(history.item, history.annotator, history.time, history.rejected, strict=True)
    assert sorted((dataset.corpus.ids[i], history.annotators[a], t, r) for i, a, t, r in rows) == [
        (*pair, each.revision.time, each.value.name is None)
        for pair, each in sorted(project.items())
    ]


def test_an_answer_belongs_to_the_first_export_that_held_it(assembled):
    week1 = [vote("a"), vote("a", "bo")]
    history = assembled(week1, [vote("a"), vote("b", "bo"), vote("b", "cy")])[0].dataset.history
    assert [history.batches[each] for each in history.batch] == ["input1", "input2", "input2"]


def test_history_follows_the_items_and_votes_that_are_kept(assembled):
    answers = [vote("a", who, item, seconds=n) for n, (item, who) in enumerate(["sp", "tp", "tq"])]
    dataset = assembled([*answers, vote("a", "r", "t", rejected=True, seconds=3)])[0].dataset
    taken = dataset.take(np.array([1])).history
    assert (taken.item.tolist(), taken.seconds.tolist()) == ([0, 0, 0], [1, 2, 3])
    thinned = dataset.keep_answers(np.array([True, False, True])).history
    assert [thinned.annotators[each] for each in thinned.annotator] == ["p", "q", "r"]
    assert thinned.seconds.tolist() == [0, 2, 3]


def test_plain_votes_have_no_history(assembled):
    assert assembled([vote("a"), vote("b", "bo")])[0].dataset.history is None
