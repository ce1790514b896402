"""Editing spans with the mouse and the keys, in a long document above all."""

import pytest

from tests.browser.steps import answers, lines_of, long_document, press, selection, word

pytestmark = pytest.mark.browser

TWO_TYPES = [[[0, 4, "LOC"], [0, 4, "ORG"]]] * 2 + [[[0, 4, "PER"]]]


@pytest.fixture(params=[1280, 390])
def scrolled(page, open_report, write, request):
    """The first of three words on a line far into a document, just above the toolbar."""
    page.set_viewport_size({"width": request.param, "height": 800})
    open_report("review", write("v.jsonl", long_document()))
    word(page, 1510).scroll_into_view_if_needed()
    page.wait_for_timeout(200)
    first = word(page, 1510).evaluate("(word) => Number(word.parentNode.children[1].dataset.at)")
    drop = page.locator(".toolbar").bounding_box()["y"] - 35 - word(page, first).bounding_box()["y"]
    page.mouse.move(200, 300)
    page.mouse.wheel(0, -drop)
    page.wait_for_timeout(400)
    return first


def centre(page, at):
    box = word(page, at).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_drag_low_in_the_window_selects_its_words(page, scrolled):
    start, end = centre(page, scrolled), centre(page, scrolled + 2)
    assert start[1] > 800 - 260
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()
    assert selection(page) == [f"w{scrolled + step}" for step in range(3)]


def test_an_edit_and_its_undo_leave_the_word_in_place(page, scrolled):
    before = centre(page, scrolled)
    page.mouse.click(*before)
    for key in "qu":
        press(page, key)
        page.wait_for_timeout(200)
        assert centre(page, scrolled) == pytest.approx(before, abs=12)


def test_down_goes_to_the_dispute_after_a_click(page, scrolled):
    page.mouse.click(*centre(page, scrolled + 1))
    press(page, "ArrowDown")
    assert selection(page) == ["w1550"]


def test_a_long_document_is_laid_out_as_it_comes_into_view(page, open_report, write):
    open_report("review", write("v.jsonl", long_document()))
    is_laid_out = "(word) => word.checkVisibility({ contentVisibilityAuto: true })"
    assert not word(page, 2950).evaluate(is_laid_out)
    press(page, "ArrowUp")  # from the first dispute to the last
    is_in_view = "(word) => word.getBoundingClientRect().bottom < innerHeight"
    for condition in (is_laid_out, is_in_view):
        page.wait_for_function(condition, arg=word(page, 2950).element_handle())


def test_undo_and_redo_take_one_edit_at_a_time(page, open_report, write):
    given = {"s": [["B-X", "O", "O", "O"], ["O"] * 4, ["O"] * 4]}
    open_report("review", write("v.jsonl", answers("labels", given, tokens=list("abcd"))))
    own = page.locator(".own .span")
    press(page, "q ArrowRight q ArrowRight q u")
    assert own.count() == 2
    press(page, "Shift+U")
    assert own.count() == 3
    page.get_by_role("button", name="annotator2").click()
    assert own.count() == 0
    press(page, "ControlOrMeta+z")
    assert own.count() == 3


def test_one_of_two_types_on_the_same_words_changes_alone(page, open_report, write):
    open_report("review", write("v.jsonl", answers("spans", {"d": TWO_TYPES}, text="Oslo won")))
    own = page.locator(".own .span")
    own.get_by_text("LOC").click()
    press(page, "x")
    assert own.all_text_contents() == ["ORG"]
    page.locator(".answer:has-text('annotator3') .span").click()
    assert sorted(own.all_text_contents()) == ["ORG", "PER"]


def test_a_flag_emoji_is_one_word(page, open_report, write):
    given = {"d": [[[5, 9, "LOC"]], []]}
    open_report("review", write("v.jsonl", answers("spans", given, text="🇳🇴🇸🇪 Oslo")))
    assert page.locator(".word").all_text_contents() == ["🇳🇴", "🇸🇪", "Oslo"]


def test_enlarged_words_do_not_overlap(page, open_report, samples):
    open_report("review", samples / "ann.conll")
    page.evaluate(
        "() => document.styleSheets[0].insertRule('.word { font-size: 30px !important }')"
    )
    overflowing = "(words) => words.filter((word) => word.scrollWidth > word.clientWidth).length"
    assert page.locator(".word").evaluate_all(overflowing) == 0


@pytest.mark.parametrize(
    ("word_at", "keys", "left"),
    [(3, "x", ["ORG"]), (2, "Shift+ArrowRight q", ["ORG", "ORG"]), (0, "x", ["LOC"])],
    ids=["x on a word of it", "the outer one's type", "x on the outer one"],
)
def test_an_edit_of_a_nested_span_changes_it_alone(
    page, open_report, download, write, word_at, keys, left
):
    given = {"d": [[[0, 16, "ORG"], [8, 16, "LOC"]]] * 3, "e": [[[0, 16, "ORG"]]] * 3}
    votes = write("v.jsonl", answers("spans", given, text="Bank of New York"))
    open_report("review?id=d", votes)
    word(page, word_at).click()
    press(page, keys)
    assert page.locator(".own .span").all_text_contents() == left
    (decision,) = lines_of(download())
    assert [label for _, _, label in decision["spans"]] == left
