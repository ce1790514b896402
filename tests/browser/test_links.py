"""Every link leads to exactly the items that it counts."""

from urllib.parse import parse_qs

import pytest

from tests.browser.steps import answers, simulated_votes

pytestmark = pytest.mark.browser

# Opens every row of every section, follows every link to the review, and reads what it found.
CRAWL = """async () => {
  const go = (hash) => new Promise((done) => {
    addEventListener("hashchange", done, { once: true });
    location.hash = hash;
  });
  const links = new Set();
  const gather = () => document.querySelectorAll("main a[href^='#review']")
    .forEach((link) => links.add(link.getAttribute("href")));
  for (const section of ["#overview", "#agreement", "#annotators", "#phrases"]) {
    await go(section);
    gather();
    for (const opener of [...document.querySelectorAll(".opener")].slice(0, 4)) {
      opener.click();
      gather();
    }
  }
  const found = {};
  for (const link of links) {
    await go(link);
    const lit = document.querySelector(".item :is(mark, .found)") !== null;
    found[link] = [parseInt(document.querySelector(".extent b").textContent.replace(",", "")), lit];
  }
  return found;
}"""


def crawl(page):
    """Each link's filters, how many hits its view has, and whether something is lit up there."""
    found = page.evaluate(CRAWL)
    return [(parse_qs(link.partition("?")[2]), *view) for link, view in found.items()]


def over_time(records):
    return [each | {"time": f"2026-03-0{1 + at % 2}T10:00:00Z"} for at, each in enumerate(records)]


INPUTS = {
    "classes": ["votes.csv", "items.jsonl"],
    "tokens": ["ann.conll"],
    "spans": ["spans.jsonl"],
    "tags": answers(
        "labels",
        {
            "s": [list("NVN"), list("NNN"), ["V", None, "N"]],
            "apart": [["N", None, None], [None, "V", "V"]],
        },
        tokens=list("aba"),
    ),
    "choices": answers("label", {"a": [["x"], ["x", "y"], []], "b": [["y"], ["y"], ["x", "z"]]}),
    "odd labels": answers(
        "label", {"a": [["∅"], ["∅", "nothing"], []], "b": [["∅"], ["y"], ["y", "nothing"]]}
    ),
    "repeats": simulated_votes(0, 20) + simulated_votes(1, 10),
    "periods": over_time(simulated_votes(0, 20)),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_every_count_is_that_of_its_view(page, open_report, samples, write, kind):
    given = INPUTS[kind]
    files = (
        [samples / each for each in given]
        if isinstance(given[0], str)
        else [write("v.jsonl", given)]
    )
    open_report("review", *files, "--set", "queue=1")
    views = crawl(page)
    assert sum("count" in filters for filters, *_ in views) > 15
    assert any("period" in filters for filters, *_ in views) == (kind == "periods")
    for filters, hits, is_lit in views:
        assert hits == int(filters.get("count", [hits])[0]) > 0, filters
        assert is_lit or not filters.keys() & {"annotator", "phrase", "given", "label"}, filters


def test_a_page_too_small_for_all_items_has_examples_for_every_link(page, open_report, write):
    records = [
        each | {"text": f"{each['item']} " + "long " * 1000} for each in simulated_votes(0, 400)
    ]
    records += [
        {"item": "sure", "annotator": who, "label": "rare", "text": "."} for who in ("cy", "di")
    ]
    open_report(
        "review", write("v.jsonl", records), "--set", "page_megabytes=1", "--set", "queue=5"
    )
    views = crawl(page)
    assert all(hits > 0 for _, hits, _ in views)
    page.goto(f"{page.url.partition('#')[0]}#review?annotator=annotator1&count=400")
    page.get_by_text("of the 400").wait_for()


def test_a_word_does_not_lead_to_the_words_that_contain_it(page, open_report, write):
    records = []
    for item in range(30):
        text = f"{'the fee' if item < 5 else 'coffee'} {item}"
        records += answers("label", {item: "xy" if item < 5 else "xx"}, text=text)
    open_report("phrases", write("v.jsonl", records))
    page.get_by_role("link", name="fee", exact=True).click()
    assert page.text_content("blockquote mark") == "fee"
    assert page.locator(".queue li").count() == 5
