"""Each figure is written once for every form of the report, and its doubts stand beside it."""

import json
import re

import pytest


@pytest.fixture
def audited(run, write, crowd, tmp_path):
    """The summary and the page's tiles, with the gold of some of the audit's own draw."""
    votes = write("v.jsonl", crowd([0.8, 0.8, 0.8], 600))
    lines = run("aggregate", votes, "--method", "mv").stdout.splitlines()
    voted = {each["item"]: each for each in map(json.loads, lines)}
    drawn = [
        json.loads(line)["item"]
        for line in run("audit", votes, "--sample", "100").stdout.splitlines()
    ]

    def on(choose):
        gold = write(
            "gold.jsonl",
            [{"item": item, "label": voted[item]["label"]} for item in choose(drawn, voted)],
        )
        summary = run(
            "report", votes, "--method", "mv", "--gold", gold, "-o", tmp_path / "r.html"
        ).stdout
        data = re.search(
            'application/json">(.*?)</script>', (tmp_path / "r.html").read_text("utf-8")
        )[1]
        return summary, json.loads(data)["questions"][0]["sections"][0]["parts"][0]["tiles"]

    return on


def test_skipped_answers_are_a_warning_beside_the_audited_figure(audited):
    summary, tiles = audited(
        lambda drawn, _: [item for at, item in enumerate(drawn) if at % 9 != 4]
    )
    (tile,) = (each for each in tiles if each["title"] == "Audited accuracy")
    assert "of the 100 drawn had no answer" in tile["warnings"][0]
    assert f"warning: {tile['warnings'][0]}" in summary


@pytest.mark.parametrize(
    ("choose", "why"),
    [
        (lambda drawn, _: drawn[:25], "the random sample has 25 items"),
        (
            lambda _, voted: sorted(voted, key=lambda item: voted[item]["confidence"])[:60],
            "don't look like a random sample",
        ),
    ],
)
def test_gold_that_gives_no_audit_says_why(audited, choose, why):
    summary, tiles = audited(choose)
    assert why in tiles[-1]["warnings"][0]
    assert re.search(rf"gold items: .*\n +warning: .*{why}", summary)
    assert "an expert's random sample measures" not in summary


def test_the_text_for_a_paper(run, write, crowd, tmp_path):
    asked = {"a|*b*": crowd([0.9, 0.9, 0.9], 30), "tone": crowd([0.8, 0.8], 30, labels=2)}
    records = [each | {"question": name} for name, given in asked.items() for each in given]
    flags = write("v.jsonl", records), "--question-column", "question", "--method", "mv"
    found = json.loads(run("report", *flags, "--json", "-o", tmp_path / "methods.md").stdout)
    text = (tmp_path / "methods.md").read_text("utf-8")
    alpha = found["questions"][0]["agreement"]["overall"]["alpha"]["value"]
    assert rf"| a\|\*b\* | 30 | 30 | 3 | 90 | {alpha:.3f} (" in text
    assert "3 annotators gave 150 answers to 2 questions about 30 items" in text
    body, references = text.split("## References")
    cited = set(re.findall(r"\((\w+)[^()]*, (\d{4})\)", body))
    assert cited == set(re.findall(r"^(\w+), .*?\((\d{4})\)", references, re.MULTILINE))
    assert cited == {("Krippendorff", "2004"), ("Cohen", "1960"), ("Efron", "1993")}
