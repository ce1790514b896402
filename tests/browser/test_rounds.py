"""Decisions over several rounds, files and projects."""

import pytest

from tests.browser.steps import (
    answers,
    forget,
    lines_of,
    load,
    long_document,
    press,
    simulated_votes,
)

pytestmark = pytest.mark.browser

TRUST = ("--trust", "reviewer")


def test_trusted_answers_are_decided_and_downloaded_again(page, open_report, download, write):
    votes = write("v.jsonl", simulated_votes(0))
    open_report("review", votes)
    press(page, "1 2 1")
    first = download()
    forget(page)
    open_report("review?state=Decided", votes, first, *TRUST)
    assert page.locator(".queue .done").count() == 3
    page.get_by_text("Clear filters").click()
    page.get_by_text("The queue holds").wait_for()
    press(page, "1")
    before, after = (
        {each["item"]: (each["label"], each["time"]) for each in lines_of(path)}
        for path in (first, download())
    )
    assert len(after) == 4
    assert before.items() <= after.items()


@pytest.mark.parametrize(
    ("keys", "name", "label", "is_certain"),
    [("q", "reviewer", "x", True), ("c", "reviewer", "x", False), ("e", "cy", "z", True)],
    ids=["changed", "withdrawn", "changed by another"],
)
def test_the_later_decision_wins_in_any_order(
    page, open_report, download, aggregated, write, keys, name, label, is_certain
):
    votes = write("v.jsonl", answers("label", {"a": "xxxyz", "b": "xxxxx"}))
    open_report("review", votes)
    press(page, "w")
    first = download()
    forget(page)
    open_report("review?item=a", votes, first, *TRUST)
    page.get_by_label("Your name").fill(name)
    press(page, f"Enter {keys}")
    second = download()
    for files in ((first, second), (second, first)):
        found = aggregated(votes, *files, *TRUST, "--trust", name, "--method", "mv")["a"]
        assert (found["label"], found["confidence"] == 1) == (label, is_certain)


def test_a_file_is_loaded_as_one_step_and_never_undoes_a_later_decision(
    page, open_report, download, write
):
    votes = write("v.jsonl", answers("label", dict.fromkeys("abc", "xy")))
    open_report("review", votes)
    press(page, "q q")
    first = download()
    forget(page)
    open_report("review", votes)
    press(page, "w")
    load(page, first)
    assert {each["item"]: each["label"] for each in lines_of(download())} == {"a": "y", "b": "x"}
    press(page, "u")
    assert page.text_content("#download") == "Download 1 decision"


def test_lines_that_do_not_fit_are_left_out_and_counted(page, open_report, write):
    open_report("review", write("v.jsonl", answers("label", {"a": "xy"}, text="this")))
    lines = '{"item": "a", "label": "z"}\n{"item": "a", "label": "x", "text": "that"}\n'
    load(page, write("d.jsonl", lines + '{"item": "b", "label": "x"}\nitem,label\nnull\n'))
    assert "Left out 5 lines" in page.text_content("#status")
    assert page.is_disabled("#download")


@pytest.mark.parametrize("tags", ["B-X I-X B-X O", "S-X B-X E-X O", "N V N N"])
def test_trusted_tags_come_back_as_the_same_spans(page, open_report, write, tags):
    records = answers("labels", {"s": [tags.split()] * 2}, tokens=list("abcd"))
    open_report("review", write("v.jsonl", records), "--trust", "annotator1")
    assert "decided by annotator1" in page.text_content(".item-title")
    assert page.locator(".answer:has-text('Consensus')").count() == 0  # shown where it differs


def test_a_full_storage_is_announced_in_view(page, open_report, write):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    open_report("review", write("v.jsonl", long_document()))
    press(page, "ArrowUp q")
    assert "not keeping your decisions" in page.get_by_role("alert").text_content()
    assert 0 <= page.get_by_role("alert").bounding_box()["y"] < 800
    assert page.is_enabled("#download")


@pytest.mark.parametrize(("key", "is_decided"), [("1", True), ("c", False)])
def test_a_decision_replaces_a_trusted_answer_without_a_time(
    page, open_report, download, aggregated, write, key, is_decided
):
    votes = write("v.jsonl", answers("label", {"a": "xxzy"}))
    open_report("review", votes, "--trust", "annotator4")
    press(page, key)
    found = aggregated(votes, download(), *TRUST, "--trust", "annotator4", "--method", "mv")["a"]
    assert (found["label"], found["confidence"] == 1) == ("x", is_decided)
