import pytest

from crowdtk.reading.read import read
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.streaming import question_batches
from crowdtk.tasks import CLASSES, SPANS, TOKENS


def batches(*arguments, **options):
    return (reading for (reading,) in question_batches(*arguments, **options))


def contents(readings):
    datasets = [reading.dataset for reading in readings]
    items = [(i, d.corpus.text(at)) for d in datasets for at, i in enumerate(d.corpus.ids)]
    return items, [answer for each in datasets for answer in each.answers()]


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("ann.conll", TOKENS),
        ("spans.jsonl", SPANS),
        ("items.jsonl", CLASSES),
        ("new.txt", TOKENS),
    ],
)
def test_batches_add_up_to_one_reading(samples, name, task):
    found = list(batches([samples / name], InputSettings(), task, size=150))
    whole = read([samples / name], task=task)
    assert len(found) > 1
    assert contents(found) == contents([whole])
    assert found[0].account.summary() == whole.account.summary()


def test_scattered_votes_come_as_one_batch(write):
    rows = [{"item": item, "annotator": who, "label": "x"} for who in "ab" for item in range(9)]
    (reading,) = batches([write("v.jsonl", rows)], InputSettings(), CLASSES, size=50)
    assert len(reading.dataset.layers[0].votes) == 18
    assert reading.where(2, 1).line == 12


@pytest.mark.parametrize(
    ("content", "tokens"),
    [
        ("Ann\nleft\n\nHi\n", [["Ann", "left"], ["Hi"]]),
        ("Bank of Oslo", [["Bank", "of", "Oslo"]]),
        ("So do I\nPlan B\n", [["So", "do", "I"], ["Plan", "B"]]),
        ("Hi, you\n\nOh, me\n", [["Hi", ",", "you"], ["Oh", ",", "me"]]),
        ("[sic] a\n{b}\n", [["[", "sic", "]", "a"], ["{", "b", "}"]]),
        ("Ann\tNOUN\nleft\tVERB\n", [["Ann", "left"]]),
    ],
)
def test_input_for_a_tagger_is_text_or_tokens(write, load, content, tokens):
    assert load(write("new.txt", content), expected=TOKENS).tokens == tokens


def test_every_line_of_text_is_an_item_even_if_it_repeats(write, load):
    paths = [write(name, "hot sun\ncold sun\n\nhot sun\n") for name in ("a.txt", "b.txt")]
    loaded = load(*paths, expected=CLASSES)
    assert (loaded.items, loaded.texts) == (list("123456"), ["hot sun", "cold sun", "hot sun"] * 2)
