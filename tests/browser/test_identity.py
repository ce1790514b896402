"""Whose decisions a page shows, and under whose name each leaves it."""

import json

import pytest

from tests.browser.steps import answers, lines_of, load, press, sign, simulated_votes

pytestmark = pytest.mark.browser


def marking(span):
    return answers("spans", dict.fromkeys("abcd", ([span], [span], [])), text="adults took aspirin")


def test_a_project_that_differs_only_in_its_spans_gets_no_decisions(page, open_report, write):
    first = open_report("review", write("patients.jsonl", marking([0, 6, "X"])))
    press(page, "Enter Enter Enter")
    open_report("review", write("drugs.jsonl", marking([12, 19, "X"])))
    assert page.is_disabled("#download")
    assert "3 decisions from the page of patients.jsonl" in page.text_content("#offers")
    page.get_by_role("button", name="They belong to another project").click()
    page.reload()
    assert page.text_content("#offers") == ""
    assert "3 decisions" in page.text_content("#kept")
    page.goto(f"{first.as_uri()}#review")
    assert page.text_content("#download") == "Download 3 decisions"


def test_the_same_answers_keep_their_decisions(page, open_report, download, write):
    records = marking([0, 6, "X"])
    open_report("review", write("v.jsonl", records))
    page.locator(".word", has_text="took").click()
    press(page, "q Enter")
    first = download()
    press(page, "Enter")
    open_report(
        "review", write("w.jsonl", records[::-1]), first, "--trust", "reviewer", "--method", "ir"
    )
    assert page.text_content("#download") == "Download 2 decisions"
    assert page.text_content("#offers") == ""


def test_a_project_that_changes_is_offered_its_decisions(page, open_report, download, write):
    records = simulated_votes(0, 100)
    open_report("review", write("week1.jsonl", records[:150]))
    sign(page, "cy")
    press(page, "1 1")
    open_report("review", write("week2.jsonl", records), "--exclude", "annotator3")
    sign(page, "di")
    page.locator("#offers").get_by_role("button", name="Bring them in").click()
    assert page.text_content("#offers") == ""
    assert [each["annotator"] for each in lines_of(download())] == ["cy", "cy"]


def test_decisions_that_fit_no_item_here_can_still_be_downloaded(
    page, open_report, write, tmp_path
):
    open_report("review", write("v.jsonl", answers("label", {"a": "xy"}, text="this")))
    press(page, "1")
    open_report("review", write("w.jsonl", answers("label", {"a": "xy"}, text="that")))
    assert page.text_content("#offers") == ""
    page.click("#kept summary")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download them").click()
    assert [each["text"] for each in lines_of(started.value.path())] == ["this"]


def test_decisions_that_release_0_2_0_stored_are_offered(page, open_report, download, write):
    open_report("review", write("v.jsonl", answers("label", {"a": "xy", "b": "xy"})))
    for item, sent in (("a", ["cy"]), ("b", [])):
        state = {"record": {"item": item, "label": "y"}, "time": 1_780_000_000_000, "sent": sent}
        entry = f'crowdtk:review:0123456789abcdef:{{"item":"{item}"}}', json.dumps(state)
        page.evaluate("([key, value]) => localStorage.setItem(key, value)", entry)
    page.reload()
    page.locator("#offers").get_by_role("button", name="Bring them in").click()
    found = [(each["item"], each["annotator"], each["label"]) for each in lines_of(download())]
    assert found == [("a", "cy", "y"), ("b", "reviewer", "y")]


def test_each_answer_keeps_its_author(page, run, download, write, tmp_path):
    run("audit", write("v.jsonl", simulated_votes(0)), "--sample", "6", "-o", tmp_path / "s.html")
    page.goto((tmp_path / "s.html").as_uri())
    sign(page, "cy")
    press(page, "q q q")
    download()
    sign(page, "di")
    press(page, "w")
    lines = lines_of(download())
    assert [each["annotator"] for each in lines] == ["cy", "cy", "cy", "di"]
    assert "--trust cy --trust di" in page.text_content(".advice")


def test_nameless_decisions_can_be_signed_later(page, open_report, download, run, write):
    votes = write("v.jsonl", answers("label", dict.fromkeys("ab", "xy")))
    open_report("review", votes)
    press(page, "1 2")
    first = download()
    sign(page, "cy")
    page.get_by_role("button", name="Sign 2 decisions").click()
    second = download()
    for files in ((first, second), (second, first)):
        merged = map(json.loads, run("convert", *files).stdout.splitlines())
        assert [each["annotator"] for each in merged] == ["cy", "cy"]


def test_a_file_of_another_project_is_left_out(page, open_report, write):
    votes = answers("labels", {"s": [["B-X", "O"], ["O", "O"]]}, tokens=["Oslo", "won"])
    open_report("review", write("v.jsonl", votes))
    foreign = [
        {"phrase": "Oslo", "label": "DRUG"},
        {"phrase": "aspirin", "label": "X"},
        {"item": "s", "tokens": ["Oslo", "won"], "labels": ["B-DRUG", "O"]},
    ]
    load(page, write("d.jsonl", foreign))
    assert "Left out 3 lines" in page.text_content("#status")
    assert page.is_disabled("#download")
    page.reload()
    load(page, write("e.jsonl", [{"phrase": "won", "label": "O"}]))
    assert page.text_content("#download") == "Download 1 ruling"
