"""Answers that an annotator repeats, statuses that decide which count, and fields per answer."""

import pytest

import crowdtk
from crowdtk.errors import DataError, UsageError
from crowdtk.reading.read import read, read_questions
from crowdtk.reading.settings import InputSettings

SWAPPED = "item,annotator,order,label\n" + "".join(
    f"{item},{who},{order},{label}\n"
    for item, labels in enumerate(["oo", "nn", "on", "no"] * 3)
    for who in ("j1", "j2", "j3")
    for order, label in zip(("AB", "BA"), labels, strict=True)
)


@pytest.mark.parametrize("method", ["auto", "mv", "ir"])
def test_judges_who_follow_the_order_give_a_tie(write, method):
    found = list(crowdtk.aggregate(write("v.csv", SWAPPED), method=method))
    assert [each["label"] for each in found[:2]] == ["o", "n"]
    assert [each["confidence"] for each in found[2:4]] == pytest.approx([0.5, 0.5], abs=0.02)


def test_many_samples_of_one_annotator_are_one_vote():
    rows = [("model", "x")] * 9 + [("model", "y"), ("ann", "y"), ("bo", "y")]
    records = [{"item": "t", "annotator": who, "label": label} for who, label in rows]
    (found,) = crowdtk.aggregate(records, method="mv")
    assert found["probabilities"] == pytest.approx({"x": 0.9 / 3, "y": 2.1 / 3})


def test_a_later_time_still_replaces(write):
    rows = [
        {"item": "t", "annotator": "a", "label": x, "time": f"2026-01-0{at}"}
        for at, x in ("2y", "1x")
    ]
    assert [each.value.name for each in read([write("v.jsonl", rows)]).dataset.answers()] == ["y"]


def test_repeated_tags_fill_each_others_gaps_and_share_the_vote(write):
    said = [["A", None, "B"], [None, "A", "A"]]
    rows = [{"item": "s", "annotator": "a", "tokens": list("xyz"), "labels": x} for x in said]
    dataset = read([write("v.jsonl", rows)], InputSettings(scheme="plain")).dataset
    assert dataset.evidence.counts(3).tolist() == [[1, 0], [1, 0], [0.5, 0.5]]


def test_a_column_is_given_for_each_answer_or_else_from_its_item(write):
    texts = write("items.jsonl", [{"item": "0", "text": "Hi", "topic": "greeting"}])
    (found,) = read_questions([write("v.csv", SWAPPED), texts], fields=["order", "topic"])
    dataset = found.dataset.take(found.dataset.answered()[0][[0, -1]])
    said = list(zip(dataset.fields["order"].cells(), dataset.answers(), strict=True))
    assert {(order, each.value.name) for order, each in said[6:]} == {("AB", "n"), ("BA", "o")}
    assert dataset.fields["topic"].cells().tolist() == ["greeting"] * 6 + [None] * 6
    assert not dataset.kept


def test_a_column_that_no_input_has_is_refused(write):
    with pytest.raises(UsageError, match="did you mean 'order'"):
        read_questions([write("v.csv", SWAPPED)], fields=["ordre"])


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_an_unknown_status_stops_the_run_until_it_is_explained(write, suffix):
    rows = [("ann", "approved"), ("bo", "not approved"), ("cy", "iffy"), ("di", "done")]
    content = [{"item": "t", "annotator": who, "label": "x", "status": s} for who, s in rows]
    if suffix == "csv":
        content = "\n".join(map(",".join, [content[0], *(row.values() for row in content)]))
    path = write(f"v.{suffix}", content)
    with pytest.raises(DataError, match=r":[34]: the status 'iffy'"):
        read([path])
    for meaning, voters in (("rejected", ("ann", "di")), ("approved", ("ann", "cy", "di"))):
        assert read([path], InputSettings(statuses={"iffy": meaning})).dataset.annotators == voters


def test_rounded_ids_that_merge_items_stop_the_run(write):
    header, rows = "item,annotator,label\n", "1.2345E+18,ann,x\n1.2345E+18,bo,x\n"
    assert "may merge items" in read([write("a.csv", header + rows)]).account.notes()[0]
    with pytest.raises(DataError, match=r"b\.csv:2: a spreadsheet has rounded ids"):
        read([write("b.csv", header + rows + rows.replace("x", "y"))])


@pytest.mark.parametrize("to", ["jsonl", "label-studio", "prodigy", "doccano", "brat"])
def test_repeats_survive_conversion_or_their_loss_is_told(tmp_path, to):
    said = ([[0, 3, "PER"]], [[4, 8, "ACT"]])
    rows = [{"item": "d", "annotator": "ann", "text": "Ana left", "spans": each} for each in said]
    notes = crowdtk.read(rows).write(tmp_path / "out", to)
    is_told = any("repeated answers" in each for each in notes)
    assert len(list(crowdtk.read(tmp_path / "out"))) == (1 if is_told else 2)
