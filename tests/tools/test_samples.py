"""The samples hold the same answers in each tool's layout, so each reader checks the others."""

from collections import Counter

import pytest


def by_annotator(read):
    spans = Counter()
    for (item, annotator), marked in read.votes.items():
        if not item.isdigit() or int(item) <= 6:
            spans.update((annotator.partition("@")[0], *each) for each in marked)
    return spans


@pytest.mark.parametrize("tool", ["doccano", "brat", "inception"])
def test_spans(load, exports, tool):
    read = load(exports / tool, strict=True)
    assert read.formats == {tool}
    assert by_annotator(read) == by_annotator(load(exports / "label-studio.json"))


@pytest.mark.parametrize(
    "name",
    [
        "prodigy.jsonl",
        "argilla.json",
        "mturk.csv",
        "toloka.tsv",
        "crowdflower.csv",
        "qualtrics.csv",
        "mace.csv",
        "crowdflower.json",
        "potato.jsonl",
        "sagemaker",
    ],
)
def test_classes(load, exports, name):
    expected = list(load(exports / "label-studio.csv").votes.values())
    del expected[14]
    read = load(exports / name, strict=True)
    assert read.formats == {name.partition(".")[0]}
    assert list(read.votes.values()) == expected
