"""The panel, the queue and `aggregate` agree on what a ruling changes."""

import pytest

from tests.browser.steps import answers, lines_of, press

pytestmark = pytest.mark.browser

AGAIN = ("--trust", "reviewer", "--method", "auto")


def crowd(nested):
    inner = [[4, 8, "LOC"]] * nested
    given = {
        "York is old": [[[0, 4, "LOC"]], [[0, 4, "LOC"]], [[0, 4, "ORG"]]],
        "York won": [[], [], [[0, 4, "PER"]]],
        "New York Times": [[[0, 14, "ORG"], *inner]] * 3,
        "Anna left": [[[0, 4, "PER"]]] * 3,
    }
    return [
        each
        for text, values in given.items()
        for each in answers("spans", {f"{text} {copy}": values for copy in range(2)}, text=text)
    ]


def spans_in(records):
    return {
        item: [[*each.values()][:3] for each in record["spans"]] for item, record in records.items()
    }


def rule(page, phrase, label):
    page.get_by_role("button", name=phrase, exact=True).click()
    page.select_option("[name=ruling]", label=label)


@pytest.mark.parametrize("nested", [False, True], ids=["flat", "nested"])
@pytest.mark.parametrize("label", ["no span", "ORG"])
def test_what_the_panel_lists_is_what_changes(
    page, open_report, download, aggregated, write, nested, label
):
    votes = write("v.jsonl", crowd(nested))
    open_report("phrases", votes, "--method", "auto")
    rule(page, "York", label)
    listed = page.locator(".mention", has_text="→").locator("small").all_text_contents()
    assert f"changes {len(listed)}." in page.text_content(".detail p")
    before, after = (spans_in(aggregated(votes, *files, *AGAIN)) for files in ((), [download()]))
    assert sorted(listed) == sorted(item for item in before if before[item] != after[item])
    assert ("New York Times 0" in listed) == nested

    page.locator("nav").get_by_text("Review").click()
    page.wait_for_selector(".item h2")
    press(page, "Enter " * len(before))
    accepted = {
        each["item"]: sorted(each["spans"]) for each in lines_of(download()) if "item" in each
    }
    assert accepted == {item: sorted(spans) for item, spans in after.items()}


def test_a_withdrawn_ruling_holds_no_longer(page, open_report, download, aggregated, write):
    votes = write("v.jsonl", crowd(nested=False))
    open_report("phrases", votes)
    rule(page, "York", "PER")
    ruled = download()
    press(page, "u")
    assert spans_in(aggregated(votes, download(), ruled, *AGAIN)) == spans_in(
        aggregated(votes, *AGAIN)
    )


def test_the_queue_shows_a_ruling_on_a_word_of_classified_texts(
    page, open_report, download, aggregated, write
):
    records = []
    for item in range(30):
        records += answers(
            "label",
            {item: "xxy" if item < 5 else "xxx"},
            text=f"{'fee' if item < 5 else 'tea'} {item}",
        )
    votes = write("v.jsonl", records)
    open_report("phrases", votes)
    rule(page, "fee", "y")
    found = aggregated(votes, download(), *AGAIN)
    assert [item for item, each in found.items() if each["label"] == "y"] == list("01234")
    page.locator(".detail").get_by_role("link", name="5", exact=True).click()
    assert page.text_content(".verdict") == "With the rulingsy"
