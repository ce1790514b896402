import json

import pytest

from tests.browser.steps import answers, press

pytestmark = pytest.mark.browser


def test_classes(page, open_report, round_trip, write):
    votes = write("v.jsonl", answers("label", {"sure": "xxx", "split": "xyz", "most": "xxy"}))
    open_report("review", votes)
    assert page.text_content(".item h2") == "split"
    page.get_by_label("Your name").fill("cy")
    press(page, "Enter 3 2 e")  # leave the field; the third answer, the second, the third label
    found = round_trip(votes, name="cy")
    assert {item: each["label"] for item, each in found.items()} == {
        "split": "z",
        "most": "y",
        "sure": "z",
    }


def test_accepting_undoing_resuming_and_withdrawing(page, open_report, write):
    open_report("review", write("v.jsonl", answers("label", {"a": "xy", "b": "xxy", "c": "xx"})))
    press(page, "Enter Enter u")
    page.reload()
    assert page.text_content("#download") == "Download 1 decision"
    assert page.text_content(".item h2") == "b"
    press(page, "k c")
    assert page.is_disabled("#download")


def test_a_label_beyond_the_keys(page, open_report, round_trip, write):
    votes = write("v.jsonl", answers("label", {"i": [f"c{n:02}" for n in range(20)]}))
    open_report("review", votes)
    press(page, "/ c 1 9 Enter")
    assert round_trip(votes)["i"]["label"] == "c19"


def test_choices(page, open_report, round_trip, write):
    given = {"a": [["x"], ["x", "y"], ["x", "z"]], "b": [["x"], ["x"], ["x"]]}
    votes = write("v.jsonl", answers("label", given))
    open_report("review", votes)
    press(page, "2 e q Enter q")
    found = round_trip(votes)
    assert (found["a"]["label"], found["b"]["label"]) == (["y", "z"], [])


@pytest.mark.parametrize(
    ("conll", "keys", "expected"),
    [
        pytest.param("a B-X O|b O O|c B-Y B-Y", "2", "O O B-Y", id="pick"),
        pytest.param(
            "a B-X O|b O O|c B-Y B-Y", "Shift+ArrowRight q ArrowRight x", "B-Y I-Y O", id="BIO"
        ),
        pytest.param(
            "a S-X O|b O O|c B-X B-X|d E-X E-X",
            "ArrowRight Shift+ArrowRight q",
            "S-X B-X E-X O",
            id="BIOES",
        ),
        pytest.param(
            "a I-X O|b O O|c I-X I-X|d B-X B-X", "ArrowRight q", "I-X B-X B-X B-X", id="IOB1"
        ),
        pytest.param("a B B|b M M|c E E|d S S", "ArrowRight q", "S S S S", id="segmentation"),
        pytest.param("a N N|b V N|c V V|d N ?", "2 ArrowRight q", "N N N N", id="tags"),
        pytest.param("a B-X O|b O O|c B-X ?", "2", "O O B-X", id="partly seen"),
    ],
)
def test_conll(page, open_report, round_trip, write, conll, keys, expected):
    crowd = write("crowd.conll", conll.replace("|", "\n") + "\n")
    open_report("review", crowd)
    press(page, keys)
    assert round_trip(crowd)["1"]["labels"] == expected.split()


def test_a_repeated_sentence_is_decided_alone(page, open_report, round_trip, write):
    crowd = write("crowd.conll", "Oslo B-X B-X B-X\n\nOslo B-X B-X O\n\nOslo B-X B-X B-X\n")
    open_report("review", crowd)
    press(page, "2")
    assert [each["labels"] for each in round_trip(crowd).values()] == [["B-X"], ["O"], ["B-X"]]


def test_spans_count_code_points(page, open_report, round_trip, write):
    text = "😀😀 Zoë  left\r\n𝒩ew York"
    votes = write(
        "v.jsonl", answers("spans", {"d": [[[3, 6, "PER"]], [[18, 22, "LOC"]]]}, text=text)
    )
    open_report("review", votes)
    page.locator(".word", has_text="𝒩ew").drag_to(page.locator(".word", has_text="York"))
    press(page, "q")
    found = round_trip(votes)["d"]["spans"]
    assert [text[each["start"] : each["end"]] for each in found] == ["Zoë", "𝒩ew York"]


def test_spans_lie_under_their_words(page, open_report, write):
    given = {"d": [[[7, 15, "LOC"]], [[11, 15, "LOC"]]]}
    open_report("review", write("v.jsonl", answers("spans", given, text="Off to New York now")))
    span = page.locator(".answer:has-text('annotator2') .span").bounding_box()
    word = page.locator(".word", has_text="York").bounding_box()
    assert span["x"] == pytest.approx(word["x"], abs=1)
    assert span["width"] == pytest.approx(word["width"], abs=5)


def test_many_single_tags_are_tallied(page, open_report, write):
    votes = [
        [tag if at == place else None for at in range(6)] for place in range(6) for tag in "NNV"
    ]
    open_report("review", write("v.jsonl", answers("labels", {"s": votes}, tokens=list("abcdef"))))
    assert page.locator(".answer:has-text('Most votes') .span").all_text_contents() == ["N 2"] * 6
    page.locator(".answer:has-text('Second') .span").last.click()
    assert page.locator(".own .span").all_text_contents() == list("NNNNNV")


def test_a_nested_span_leaves_the_outer_one(page, open_report, round_trip, write):
    outer, inner = [0, 12, "ORG"], [8, 12, "LOC"]
    given = {"d": [[outer, inner], [outer], [outer]]}
    votes = write("v.jsonl", answers("spans", given, text="Bank of Oslo"))
    open_report("review", votes)
    press(page, "w")  # the disputed span is selected from the start
    found = round_trip(votes)["d"]["spans"]
    assert [[each["start"], each["end"], each["label"]] for each in found] == [outer, inner]


def test_filters(page, open_report, write):
    records = answers("label", {"a": "xy", "b": "xxz", "c": "xx"})
    open_report("review?annotator=annotator3", write("v.jsonl", records))
    listed = page.locator(".queue bdi")
    assert listed.all_text_contents() == ["b"]
    page.select_option("[name=annotator]", "")
    page.select_option("[name=label]", "y")
    assert listed.all_text_contents() == ["a"]
    page.reload()
    assert (page.input_value("[name=label]"), listed.all_text_contents()) == ("y", ["a"])
    page.get_by_label("Text or id").press_sequentially("q1")
    assert listed.count() == 0


def test_typing_in_one_field_after_another_decides_nothing(page, open_report, write):
    open_report("review", write("v.jsonl", answers("label", {"a": "qw", "b": "qe"})))
    page.get_by_label("Text or id").click()
    page.keyboard.type("a")
    page.get_by_label("Your name").click()
    press(page, "ControlOrMeta+a")
    page.keyboard.type("qwu 12")
    assert page.get_by_label("Your name").input_value() == "qwu 12"
    for menu, keys in (("label", "w q"), ("annotator", "a 1")):
        page.focus(f"[name={menu}]")
        press(page, keys)
    assert page.is_disabled("#download")
    page.get_by_label("Your name").click()
    press(page, "Enter")  # leaves the field, and only the next key decides
    assert page.is_disabled("#download")
    press(page, "1")
    assert page.text_content("#download") == "Download 1 decision"


def test_escape_leaves_the_label_search_without_a_label(page, open_report, write):
    open_report("review", write("v.jsonl", answers("label", {"i": [f"c{n}" for n in range(20)]})))
    press(page, "/ c 1 9 Escape")
    assert page.is_disabled("#download")


def test_a_held_key_decides_once(page, open_report, write):
    open_report("review", write("v.jsonl", answers("label", dict.fromkeys("abc", "xy"))))
    for _ in range(3):
        page.keyboard.down("Enter")
    assert page.text_content("#download") == "Download 1 decision"


def test_a_key_after_the_last_item_changes_nothing(page, open_report, round_trip, write):
    votes = write("v.jsonl", answers("label", {"a": "xy"}))
    open_report("review", votes)
    press(page, "1 2")
    assert "last item" in page.text_content("#status")
    assert round_trip(votes)["a"]["label"] == "x"


def test_enter_after_a_download_goes_on_with_the_queue(page, open_report, download, write):
    open_report("review", write("v.jsonl", answers("label", dict.fromkeys("abc", "xy"))))
    press(page, "1")
    download()
    press(page, "Enter")
    assert page.text_content("#download") == "Download 2 decisions"


@pytest.mark.parametrize(
    ("scale", "keys", "grade"),
    [
        pytest.param(list("12345"), "4", "4", id="digits"),
        pytest.param([str(each) for each in range(11)], "7", "7", id="from 0 to 10"),
        pytest.param([str(each) for each in range(11)], "q", "10", id="beyond the digits"),
        pytest.param([str(each) for each in range(-2, 3)], "1", "1", id="around 0"),
        pytest.param([str(each) for each in range(0, 100, 3)], "/ 4 1 Enter", "41", id="slider"),
    ],
)
def test_the_queue_takes_a_grade(page, open_report, round_trip, write, scale, keys, grade):
    votes = write("v.jsonl", answers("label", {"a": scale}))
    open_report("review", votes, "--task", "ratings")
    press(page, keys)
    found = round_trip(votes, "--task", "ratings", "--method", "auto")["a"]
    assert (found["label"], found["value"]) == (grade, int(grade))


def test_each_question_has_its_own_decisions(page, open_report, download, run, write):
    records = answers("label", {"a": "xxy"}, question="topic")
    records += answers("label", {"a": "ppq"}, question="tone")
    votes, flags = write("v.jsonl", records), ["--question-column", "question"]
    open_report("", votes, *flags)
    page.locator(".list").get_by_role("link", name="topic").click()
    page.locator("nav").get_by_text("Review").click()
    page.wait_for_selector(".item h2")
    press(page, "2")
    page.get_by_label("Question").select_option("tone")
    page.locator(".verdict").get_by_text("p", exact=True).wait_for()
    assert page.locator(".badge.done").count() == 0
    press(page, "2")
    printed = run("aggregate", votes, download(), *flags, "--trust", "reviewer").stdout
    found = {each["question"]: each["label"] for each in map(json.loads, printed.splitlines())}
    assert found == {"topic": "y", "tone": "q"}


@pytest.mark.parametrize("inputs", [["votes.csv", "items.jsonl"], ["ann.conll"], ["spans.jsonl"]])
def test_a_sample_is_answered_blind(page, run, download, samples, tmp_path, inputs):
    given, path = [samples / name for name in inputs], tmp_path / "sample.html"
    run("audit", *given, "--sample", "5", "-o", path)
    assert "annotator1" not in path.read_text("utf-8")
    page.goto(path.as_uri())
    assert page.locator(".item :is(.span, .option)").count() == 0
    press(page, "q Enter " * 5)
    audit = run("audit", *given, download(), "--trust", "auditor", "--method", "mv", "--json")
    assert json.loads(audit.stdout)["sample"] == 5


@pytest.mark.parametrize("target", [".labels button", ".toolbar .primary", ".option"])
def test_a_double_click_decides_once(page, open_report, write, target):
    open_report("review", write("v.jsonl", answers("label", dict.fromkeys("abc", "xy"))))
    page.locator(target).first.dblclick()
    assert page.text_content("#download") == "Download 1 decision"


def test_a_slider_takes_only_plain_numbers(page, open_report, write):
    open_report(
        "review", write("v.jsonl", answers("label", {"a": range(0, 100, 3)})), "--task", "ratings"
    )
    press(page, "/ 0 x 1 0 Enter")
    assert "0x10" in page.text_content("#status")
    assert page.is_disabled("#download")


def test_a_sample_leads_on_to_its_next_question(page, run, write, tmp_path):
    given = dict.fromkeys("ab", "xy")
    records = answers("label", given, question="topic") + answers("label", given, question="tone")
    flags = "--question-column", "question", "--sample", "2"
    run("audit", write("v.jsonl", records), *flags, "-o", tmp_path / "sample.html")
    page.goto((tmp_path / "sample.html").as_uri())
    press(page, "q q")
    assert "Download them" not in page.text_content(".ending")
    press(page, "Enter")
    page.wait_for_selector(".item .toolbar")
    press(page, "q q")
    assert "All are decided" in page.text_content(".ending")
    assert page.text_content("#download") == "Download 4 answers"


def test_a_sampled_sentence_is_done_only_when_every_word_has_a_tag(page, run, write, tmp_path):
    votes = write("v.jsonl", answers("labels", {"s": [list("NV"), list("NN")]}, tokens=list("ab")))
    run("audit", votes, "--sample", "1", "-o", tmp_path / "sample.html")
    page.goto((tmp_path / "sample.html").as_uri())
    press(page, "q Enter")
    assert "no tag yet" in page.text_content("#status")
    assert page.locator(".done").count() == 0
    press(page, "ArrowRight w Enter")
    assert "All are decided" in page.text_content(".ending")
