import pytest

from crowdtk.tasks import CLASSES
from tests.browser.steps import answers
from tests.tasks.least_agreement import LeastCrowd

pytestmark = pytest.mark.browser

SECTIONS = {
    "Overview": "Needs attention",
    "Agreement": "By label",
    "Annotators": "Each is judged by the other annotators",
    "Disputed phrases": "a line in the guidelines",
    "Review": "confident",
}
HOSTILE = [
    "</script><script>alert(1)</script>",
    '"><img src=x onerror=alert(2)><!--',
    "__proto__",
    "$data ${x} &amp; \u2028 #?&=",
]


def visit(page, section):
    page.locator("nav").get_by_text(section).click()
    page.locator("main").get_by_text(SECTIONS[section]).first.wait_for()


def names(page):
    return page.locator("tr.opens td:first-child .name").all_text_contents()


@pytest.mark.parametrize(
    ("inputs", "gold"),
    [
        (["ann.conll"], "gold.conll"),
        (["spans.jsonl"], "spans-gold.jsonl"),
        (["votes.csv"], "gold.jsonl"),
    ],
)
@pytest.mark.parametrize("width", [1280, 390])
def test_every_section_is_drawn_and_fits(page, open_report, samples, inputs, gold, width):
    page.set_viewport_size({"width": width, "height": 800})
    open_report("", *(samples / name for name in inputs), "--gold", samples / gold)
    for section in SECTIONS:
        visit(page, section)
        words = set(page.inner_text("main").split())
        assert not words & {"undefined", "null", "NaN", "NaN%", "false", "[object"}
        assert page.evaluate("() => document.documentElement.scrollWidth") <= width


def test_one_answer_in_all(page, open_report, write):
    open_report("", write("one.jsonl", [{"item": "i", "annotator": "ann", "label": "x"}]))
    for section in SECTIONS:
        visit(page, section)
        assert "NaN" not in page.inner_text("main")


@pytest.mark.parametrize("task", ["label", "spans"])
def test_hostile_text_stays_text(page, open_report, write, task):
    records = [
        {
            "item": text,
            "annotator": who,
            "text": text,
            task: who if task == "label" else [[0, len(text), who]],
        }
        for text in HOSTILE
        for who in HOSTILE
    ]
    open_report("", write("<b>.jsonl", records))
    for section in SECTIONS:
        visit(page, section)
        for row in page.locator("tr.opens").all():
            row.locator(".opener").click()
        assert page.locator("body img, body script").count() == 2  # our data and our code
        if section == "Annotators":
            assert sorted(names(page)) == sorted(HOSTILE)
    assert page.text_content(".item h2") == HOSTILE[0]


def test_the_policy_stops_what_is_not_ours(browser, run, samples, tmp_path):
    path = tmp_path / "report.html"
    run("report", samples / "votes.csv", "--method", "mv", "-o", path)
    planted = "<script>document.title = 'ran'</script></body>"
    path.write_text(path.read_text("utf-8").replace("</body>", planted), "utf-8")
    page = browser.new_page()
    page.goto(path.as_uri())
    assert page.title() == "Annotation report: votes.csv"
    page.close()


def test_the_annotator_table_sorts_and_opens(page, open_report, samples):
    open_report("annotators", samples / "ann.conll")
    assert names(page)[-1] == "annotator5"
    page.get_by_role("button", name="Estimated F1").click()
    assert names(page)[0] == "annotator5"
    page.get_by_role("button", name="annotator5").press("Enter")
    assert page.locator(".detail .heat").is_visible()
    assert "Missed" in page.locator(".detail .points a").all_text_contents()
    page.locator(".detail").get_by_role("link", name="Missed").first.click()
    page.wait_for_selector(".word.found")
    page.go_back()
    page.wait_for_selector(".detail .heat")
    assert names(page)[0] == "annotator5"


def test_an_open_row_fits_a_phone_and_the_table_says_that_it_scrolls(page, open_report, samples):
    page.set_viewport_size({"width": 390, "height": 800})
    open_report("annotators?people.open=annotator5", samples / "ann.conll")
    box = page.locator(".detail .points").last.bounding_box()
    assert box["x"] + box["width"] <= 390
    page.get_by_text("Scroll sideways").first.wait_for()


def test_all_the_flagged_are_listed_and_more_rows_take_the_focus(page, open_report, write):
    given = {item: ["xy"[item % 2]] * 20 + ["x"] * 10 for item in range(40)}
    open_report("annotators", write("v.jsonl", answers("label", given)))
    page.get_by_role("button", name="Show more").press("Enter")
    assert page.locator("tr:focus .name").text_content() == names(page)[25]
    page.get_by_text("and 2 more").click()
    page.wait_for_function("() => document.querySelectorAll('tr.opens').length === 10")
    assert set(names(page)) == {f"annotator{number}" for number in range(21, 31)}


def test_long_names_that_begin_alike_can_be_told_apart(page, open_report, write):
    records = [
        {"item": "s", "annotator": f"annotation.vendor.team-berlin.worker{who}@example.com"}
        | {"tokens": ["a"], "labels": [f"B-{who}"]}
        for who in (17, 28)
    ]
    open_report("review", write("v.jsonl", records))
    assert [each[:9] for each in page.locator(".who").all_text_contents()] == [
        "…worker17",
        "…worker28",
    ]
    visit(page, "Annotators")
    assert page.locator(".list .name").first.evaluate(
        "(name) => name.scrollWidth <= name.clientWidth"
    )


def test_the_audit_is_plotted(page, open_report, samples):
    open_report("audit", samples / "votes.csv", "--gold", samples / "gold.jsonl")
    assert page.locator(".plot circle").count() > 0
    assert "NaN" not in page.locator(".plot").inner_html()


def test_the_theme_follows_the_system_until_it_is_switched(page, open_report, samples):
    def is_dark():
        colour = page.evaluate("() => getComputedStyle(document.body).backgroundColor")
        return int(colour[4:].split(",")[0]) < 128

    open_report("", samples / "votes.csv")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    page.reload()
    assert not is_dark()


@pytest.fixture
def two_questions(open_report, write):
    """Forty busy annotators, and a less busy one who always says x. Only `topic` has an audit."""
    given = {item: ["xy"[item % 2]] * 40 + ["x"] * (item < 50) for item in range(60)}
    records = [
        each for name in ("topic", "tone") for each in answers("label", given, question=name)
    ]
    gold = [
        {"item": item, "label": labels[0], "question": "topic"} for item, labels in given.items()
    ]
    flags = "--question-column", "question", "--gold", write("gold.jsonl", gold)
    open_report("", write("v.jsonl", records), *flags)


def test_the_map_of_all_questions_leads_to_the_flagged_annotators_row(page, two_questions):
    page.locator(".heat tr", has_text="annotator41").get_by_role("link").first.click()
    row = page.locator("tr.opens", has=page.locator('[aria-expanded="true"]'))
    assert row.locator(".name").text_content() == "annotator41"
    assert 0 <= row.bounding_box()["y"] < 700


def test_a_question_without_an_audit_says_so(page, two_questions):
    page.goto(f"{page.url.partition('#')[0]}#audit?question=topic")
    page.wait_for_selector(".plot")
    page.get_by_label("Question").select_option("tone")
    page.locator("#status").get_by_text("has no Audit").wait_for()
    assert page.text_content("nav [aria-current]") == "Overview"


def test_the_link_to_the_spammers_shows_why_they_are_flagged(page, open_report, samples):
    open_report("", samples / "votes.csv")
    page.get_by_role("link", name="1 likely spammer").click()
    page.locator(".card", has_text="Likely spammers").get_by_text("guessing").wait_for()
    assert names(page) == ["annotator6"]


def test_on_a_phone_names_stay_in_view(page, open_report, samples):
    page.set_viewport_size({"width": 390, "height": 800})
    open_report("annotators", samples / "ann.conll")
    page.locator(".scroll").evaluate("(box) => box.scrollTo(400, 0)")
    assert page.locator(".list .name").first.bounding_box()["x"] > 0
    assert page.locator("#source").evaluate("(name) => name.scrollWidth <= name.clientWidth")


def test_an_audits_grades_are_in_the_order_of_the_scale(page, open_report, samples):
    gold = "--gold", samples / "ratings-gold.jsonl"
    open_report("audit", samples / "ratings.csv", "--task", "ratings", *gold)
    assert page.locator(".list .chip").all_text_contents() == list("12345")


def test_a_task_without_an_editor_has_a_page_without_a_review(
    page, open_report, samples, monkeypatch
):
    monkeypatch.setitem(vars(CLASSES), "agreement", LeastCrowd)
    open_report("", samples / "votes.csv")
    assert page.locator("nav a").all_text_contents() == ["Overview", "Agreement", "Annotators"]
    assert page.locator(".plot circle").count() == 2
    assert page.locator("main a[href^='#review']").count() == 0
    page.locator("nav").get_by_text("Annotators").click()
    page.get_by_role("button", name="Position lean").wait_for()


def test_a_column_has_its_groups_and_the_audits(page, open_report, samples):
    flags = "--task", "ratings", "--by", "system", "--bias", "system"
    open_report("audit", samples / "judged.jsonl", *flags, "--gold", samples / "judged-checked.csv")
    assert page.locator(".card", has_text="by system").locator("circle").count() == 3
    page.locator("nav").get_by_text("By column").click()
    page.get_by_text("How the answers move with system").wait_for()
    assert "NaN" not in page.inner_html("main")
