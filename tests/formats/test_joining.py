"""Several files as one data set."""

import pytest

from crowdtk.tasks import TOKENS

TEXTS = ["Ann met Bob", "Rain in Rome", "Nothing here"]


def answers(who, ids, texts=TEXTS, **said):
    said = [said or {"label": text[0].upper()} for text in texts]
    pairs = zip(ids, texts, said, strict=True)
    return [{"item": i, "annotator": who, "text": t, **own} for i, t, own in pairs]


@pytest.mark.parametrize(("ids", "note"), [("321", "2 ids name different"), ("789", "but not ids")])
def test_texts_join_where_ids_do_not(write, load, ids, note):
    loaded = load(write("ann.jsonl", answers(None, "123")), write("bo.jsonl", answers(None, ids)))
    assert loaded.items == ["1", "2", "3"]
    assert [loaded.votes[item, "bo"] for item in "123"] == ["A", "R", "N"]
    assert note in loaded.notes


def test_the_join_can_be_chosen(write, load, refusal):
    ann = write("a.jsonl", answers("ann", "123"))
    loaded = load(ann, write("b.jsonl", answers("bo", "789")))
    assert len(loaded.items) == 6
    assert "hardly any items overlap: 0 of 6" in loaded.notes
    assert len(load(ann, ann.with_name("b.jsonl"), join="text").items) == 3
    bo = write("b.jsonl", answers("bo", "321"))
    assert refusal(ann, bo, join="id").startswith("b.jsonl:1: the id '3' names another text at a.")


def test_different_texts_with_one_id_keep_apart(write, load):
    other = write("b.jsonl", answers("bo", "12", ["Brand new", TEXTS[0]]))
    loaded = load(write("a.jsonl", answers("ann", "123")), other)
    assert dict(zip(loaded.items, loaded.texts, strict=True))["1-2"] == "Brand new"
    assert loaded.votes["1", "bo"] == "A"


def test_one_file_may_repeat_a_text_but_not_an_id(write, load, refusal):
    same = write("a.jsonl", answers("ann", "12", ["Hi", "Hi"]))
    assert (load(same).items, load(same, join="text").items) == (["1", "2"], ["1"])
    assert refusal(write("a.jsonl", answers("ann", "112"))).startswith("a.jsonl:2: the id '1'")


def test_spans_follow_their_text_when_its_spacing_differs(write, load):
    ann = write("a.jsonl", answers("ann", "1", ["Ann met Bob"], spans=[[4, 11, "X"]]))
    bo = write("b.jsonl", answers("bo", "1", [" Ann\r\nmet  Bob "], spans=[[6, 15, "X"]]))
    assert list(load(ann, bo).votes.values()) == [[("met Bob", "X")]] * 2


@pytest.mark.parametrize("pattern", ["{}.csv", "{}/labels.csv"])
def test_a_file_that_names_nobody_is_named_after_its_path(write, load, pattern):
    paths = [write(pattern.format(who), "item,label\nt,x\n") for who in ("ann", "bo")]
    assert load(*paths).dataset.annotators == ("ann", "bo")


def test_names_can_be_taken_from_the_files(write, load):
    paths = [write(f"{who}.jsonl", answers("1", "123")) for who in ("ann", "bo")]
    assert load(*paths).skipped == {"repeated": 3}
    assert load(*paths, annotator_from="file").dataset.annotators == ("ann", "bo")


def test_a_gold_file_among_the_inputs_is_no_vote(write, load, tmp_path):
    write("votes.csv", "item,annotator,label\nt,ann,x\n")
    gold = write("gold.csv", "item,label\nt,y\n")
    write("README.md", "About this set.")
    loaded = load(tmp_path)
    assert (loaded.votes, loaded.gold) == ({("t", "ann"): "x"}, {"t": "y"})
    assert "README.md" in loaded.notes
    assert load(gold).votes == {("t", "gold"): "y"}


def test_spans_beside_tags_become_tags(write, load):
    tags = write("c.conll", "# id = s\nNew B-LOC\nYork E-LOC\nwon O\n")
    spans = write("s.jsonl", answers("bo", "s", ["New York won"], spans=[[4, 7, "LOC"]]))
    loaded = load(tags, spans)
    assert (loaded.dataset.task, loaded.votes["s", "bo"]) == (TOKENS, "O S-LOC O")
    assert "widened to whole tokens: 1" in loaded.notes


DISHES = [f"The {dish} at the corner place was plain today." for dish in ("soup", "tea", "pie")]


@pytest.mark.parametrize("join", ["auto", "id"])
@pytest.mark.parametrize("edited", [DISHES[0].lower(), DISHES[0].replace("corner", "croner")])
def test_an_edited_text_is_still_its_item(write, load, join, edited):
    ann = write("ann.jsonl", answers(None, "123", DISHES))
    loaded = load(ann, write("bo.jsonl", answers(None, "123", [edited, *DISHES[1:]])), join=join)
    assert (loaded.items, len(loaded.votes), loaded.repairs) == (["1", "2", "3"], 6, 1)


@pytest.mark.parametrize("others", [DISHES[::-1], [each.replace("pl", "p") for each in DISHES]])
def test_texts_from_one_template_are_no_edits(write, load, others):
    ann = write("ann.jsonl", answers(None, "123", DISHES))
    assert (
        "joined on their text" in load(ann, write("bo.jsonl", answers(None, "123", others))).notes
    )


def test_told_to_join_on_ids_any_new_text_is_the_same_item(write, load):
    files = (write(f"{text}.jsonl", answers(None, "1", [text])) for text in ("Hello", "Bonjour"))
    assert load(*files, join="id").items == ["1"]


def test_spans_follow_their_words_into_an_edited_text(write, load, refusal):
    def marked(who, text, words):
        spans = [[text.index(each), text.index(each) + len(each), "X"] for each in words]
        return write(f"{who}.jsonl", answers(who, "1", [text], spans=spans))

    ann = marked("ann", "Ann met Bob in Rome", [])
    bo = marked("bo", "And Ann met Bobby in Room", ["Bobby", "in"])
    assert load(ann, bo, join="id").votes["1", "bo"] == [("Bob", "X"), ("in", "X")]
    other = marked("cy", "xyz xyz xyz xyz xyz xyz", ["xyz"])
    assert "these spans lie in another text" in refusal(ann, other, join="id")


def test_weekly_copies_do_not_hide_that_two_people_number_items_differently(write, load):
    files = [
        write(f"week{week}/{who}.jsonl", answers(None, ids))
        for week in "12"
        for who, ids in (("ann", "123"), ("bo", "789"))
    ]
    assert load(*files).items == ["1", "2", "3"]


@pytest.mark.parametrize(("ids", "shown"), [("78", "7"), ("12", "1-2")])
def test_a_decision_without_a_text_is_about_the_item_that_was_shown(write, load, ids, shown):
    ann = write("ann.jsonl", answers(None, "123"))
    bo = write("bo.jsonl", answers(None, [*ids, "9"], ["Brand new", *TEXTS[:2]]))
    decision = {"item": shown, "annotator": "cy", "label": "x", "time": "2026-01-05T10:00:00Z"}
    loaded = load(ann, bo, write("decisions.jsonl", [decision]))
    assert (loaded.items, loaded.texts[3]) == (["1", "2", "3", shown], "Brand new")
    assert loaded.votes[shown, "cy"] == "x"


def test_two_alike_texts_that_swapped_their_ids_are_no_edits(write, load):
    texts = [f"Table {number} at the corner place was free." for number in range(6)]
    ann = write("ann.jsonl", answers(None, "012345", texts))
    loaded = load(ann, write("bo.jsonl", answers(None, "102345", texts)))
    assert (len(loaded.items), loaded.repairs) == (6, 0)
    assert "joined on their text" in loaded.notes
