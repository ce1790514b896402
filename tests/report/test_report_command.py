import json
import re

import pytest
from scipy.stats import spearmanr

SAMPLES = [
    (["ann.conll"], "gold.conll"),
    (["spans.jsonl"], "spans-gold.jsonl"),
    (["votes.csv", "items.jsonl"], "gold.jsonl"),
]


def flagged(findings):
    return {
        each["annotator"]: each["spam_evidence"]
        for each in findings["annotators"]
        if each["spam_evidence"]
    }


def page_data(path):
    found = re.search('type="application/json">(.*?)</script>', path.read_text(encoding="utf-8"))
    return json.loads(found[1])["questions"][0]


def page_section(path, title):
    return next(each for each in page_data(path)["sections"] if each["title"] == title)


@pytest.mark.parametrize(("inputs", "gold"), SAMPLES)
def test_the_gold_is_scored_as_evaluate_does_and_changes_nothing_else(
    run, samples, tmp_path, inputs, gold
):
    given = [*(samples / name for name in inputs), "--method", "ir"]
    blind = json.loads(run("report", *given, "--json").stdout)
    scored = json.loads(run("report", *given, "--json", "--gold", samples / gold).stdout)
    run("aggregate", *given, "-o", tmp_path / "out.jsonl")
    expected = json.loads(
        run("evaluate", tmp_path / "out.jsonl", "--gold", samples / gold, "--json").stdout
    )
    assert scored["gold"]["consensus"] == pytest.approx(expected[expected["metric"]], abs=1e-4)
    estimated = [each["reliability"] for each in scored["annotators"]]
    true = [each["score"] for each in scored["gold"]["annotators"].values()]
    assert scored["gold"]["rank_correlation"] == pytest.approx(
        spearmanr(estimated, true)[0], abs=1e-4
    )
    assert scored | {"gold": None, "audit": None, "no_audit": None} == blind


def test_an_annotator_is_scored_on_the_gold_that_they_saw(report, write):
    answers = {"ann": ["N", "V", "N"], "bo": ["N", None, None]}
    records = [
        {"item": "s", "annotator": k, "tokens": list("abc"), "labels": v}
        for k, v in answers.items()
    ]
    gold = write("gold.jsonl", [{"item": "s", "tokens": list("abc"), "labels": ["N", "V", "V"]}])
    scores = report(records, "--gold", gold)["gold"]["annotators"]
    assert scores == {"ann": {"score": 0.6667, "items": 1}, "bo": {"score": 1, "items": 1}}


def test_an_annotator_is_scored_on_gold_with_other_tokens(report, write):
    answers = {"ann": ["B-X", "I-X", "O", "O"], "bo": ["B-X", "I-X", "O", None]}
    records = [
        {"item": "s", "annotator": k, "tokens": list("abcd"), "labels": v}
        for k, v in answers.items()
    ]
    truth = {"item": "s", "tokens": ["ab", "c", "d"], "labels": ["B-X", "O", "B-X"]}
    scores = report(records, "--gold", write("gold.jsonl", [truth]))["gold"]["annotators"]
    assert scores == {"ann": {"score": 0.6667, "items": 1}, "bo": {"score": 1, "items": 1}}


def test_the_terminal_report(run, samples):
    text = run("report", samples / "votes.csv", samples / "items.jsonl", "--method", "ir").stdout
    assert text.startswith("80 items, 6 annotators")
    assert re.search(r"Krippendorff's alpha: 0\.\d{3} \(0\.\d{3} to 0\.\d{3}\)", text)
    assert re.search(r"Likely spammers\n  annotator6: Accuracy .* guessing gives", text)


def test_names_cannot_steer_the_terminal(run, write):
    votes = write(
        "v.jsonl", [{"item": "i\x1b[2J", "annotator": "a\x1b[31m\nb", "label": "x\u202ey"}]
    )
    text = run("report", votes, "--method", "mv").stdout
    assert not {"\x1b", "\u202e"} & set(text)
    assert r"a\x1b[31m b" in text
    assert "No item has two answers" in text


def test_changes_from_the_vote_and_the_queue_follow_aggregate(run, write, report, crowd):
    records = crowd([0.95, 0.9, 0.4, 0.4, 0.4], 80)
    votes = write("crowd.jsonl", records)
    ours, voted = (
        [
            json.loads(line)
            for line in run("aggregate", votes, "--method", method).stdout.splitlines()
        ]
        for method in ("ir", "mv")
    )
    changed = {a["item"] for a, b in zip(ours, voted, strict=True) if a["label"] != b["label"]}
    found = report(records, "--method", "ir")
    assert found["overview"]["changed_from_vote"]["items"] == len(changed) > 0
    assert {each["item"] for each in found["queue"] if each["changed"]} == changed
    assert [each["confidence"] for each in found["queue"]] == sorted(
        each["confidence"] for each in ours
    )


def test_guessers_and_adversaries_are_flagged_but_not_the_merely_weaker(report, crowd):
    found = flagged(report(crowd([0.9, 0.9, 0.85, 0.85, 0.7, 1 / 3, 0.02], 150)))
    assert set(found) == {"a5", "a6"}
    assert "worse than guessing" in found["a6"][0]


def test_one_label_for_everything_is_flagged(report, crowd):
    records = crowd([0.9] * 4, 60)
    records += [{"item": f"i{item}", "annotator": "same", "label": "c1"} for item in range(60)]
    assert "Answers “c1” 100.0% of the time" in flagged(report(records))["same"][-1]


def test_marking_nothing_is_flagged(report):
    records = [
        {
            "item": item,
            "annotator": who,
            "text": "in Oslo",
            "spans": [[3, 7, "LOC"]] * (who != "cy"),
        }
        for item in range(20)
        for who in ("ann", "bo", "cy")
    ]
    found = report(records)
    assert flagged(found)["cy"][1] == "Misses 20 of 20 spans."
    example = found["annotators"][2]["examples"][0]
    assert (example["error"], example["before"], example["given"]) == ("missed", "in", None)
    assert example["consensus"] == {"text": "Oslo", "label": "LOC"}


def test_a_disputed_phrase(report):
    records = [
        {"item": item, "annotator": who, "tokens": ["Ajax", "Oslo"], "labels": [tag, "B-LOC"]}
        for item in range(2)
        for who, tag in enumerate(["B-ORG", "B-ORG", "B-LOC", "O"])
    ]
    votes = [
        {"label": "ORG", "count": 4},
        {"label": "LOC", "count": 2},
        {"label": None, "count": 2},
    ]
    expected = {"phrase": "Ajax", "mentions": 2, "disagreement": 0.8333, "votes": votes}
    assert report(records)["phrases"] == [expected]


@pytest.mark.parametrize(
    ("disputed", "agreed", "word"),
    [
        ("the ironic post", "the plain post", "ironic"),
        ("सेवा महंगी थी", "सेवा अच्छी थी", "महंगी"),
        ("服务很好，价格一般", "服务很好", "价格一般"),
    ],
)
def test_a_word_of_disputed_documents(report, disputed, agreed, word):
    records = [
        {
            "item": item,
            "annotator": who,
            "text": f"{disputed if item < 5 else agreed} {item}",
        }
        | {"label": who if item < 5 else "x"}
        for item in range(30)
        for who in "xy"
    ]
    assert [each["phrase"] for each in report(records)["phrases"]] == [word]


def test_a_chinese_span_is_quoted_without_spaces(report):
    records = [
        {"item": "s", "annotator": who, "tokens": list("北京"), "labels": [f"B-{who}", f"I-{who}"]}
        for who in "XY"
    ]
    assert report(records)["phrases"][0]["phrase"] == "北京"


def test_the_confusion_map_has_the_most_confused_pair_among_rare_labels(run, write, tmp_path):
    given = [[f"c{item % 30}"] * 3 for item in range(300)] + [["loan", "loan", "mortgage"]] * 2
    records = [
        {"item": item, "annotator": who, "label": label}
        for item, labels in enumerate(given)
        for who, label in enumerate(labels)
    ]
    run("report", write("v.jsonl", records), "--method", "mv", "-o", tmp_path / "r.html")
    heat_map, omitted, _ = page_section(tmp_path / "r.html", "What is taken for what")["parts"]
    cells = {
        (heat_map["rows"][row], heat_map["rows"][column]) for row, column, *_ in heat_map["cells"]
    }
    assert ("loan", "mortgage") in cells
    assert omitted["lines"] == [["The map leaves out 12 less confused labels."]]


def test_the_page_does_not_tell_where_the_input_lies(run, write, tmp_path):
    votes = write("private/v.csv", "item,annotator,label\n1,ann,x\n1,ann,y\n1,bo,x\n")
    run("report", votes, "--method", "mv", "-o", tmp_path / "r.html")
    assert "v.csv:" in str(page_section(tmp_path / "r.html", "What was read"))
    assert str(votes.parent) not in (tmp_path / "r.html").read_text("utf-8")


def test_a_sample_gives_the_figures_of_audit_and_its_lack_points_there(run, samples):
    given = [samples / "votes.csv", "--method", "ir"]
    gold = ["--gold", samples / "gold.jsonl", "--json"]
    found, audit = (
        json.loads(run(command, *given, *gold).stdout) for command in ("report", "audit")
    )
    assert found["audit"]["accuracy"] == audit["accuracy"]
    assert "an expert's random sample measures" in run("report", *given).stdout


def test_the_page_keeps_to_its_size_and_counts_what_it_left_out(run, write, tmp_path):
    records = [
        {"item": item, "annotator": who, "text": f"{item} " + "<" * 5000, "label": who}
        for item in range(60)
        for who in "xy"
    ]
    page = tmp_path / "report.html"
    run(
        "report",
        write("v.jsonl", records),
        "--method",
        "mv",
        "--set",
        "page_megabytes=1",
        "-o",
        page,
    )
    assert 900_000 < page.stat().st_size <= 1_000_000
    data = page_data(page)
    assert data["oversized"] == 60 - len(data["queue"]) > 0


def test_the_same_input_gives_the_same_page(run, samples, tmp_path):
    for name in "ab":
        run("report", samples / "ann.conll", "--method", "ir", "-o", tmp_path / f"{name}.html")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_where_the_output_goes(run, samples, tmp_path):
    given = ["report", samples / "votes.csv", "--method", "mv", "-o"]
    printed = run(*given, tmp_path / "page.html", "--json").stdout
    run(*given, tmp_path / "data.json")
    assert (tmp_path / "data.json").read_text(encoding="utf-8") == printed
    assert run(*given, "-").stdout == (tmp_path / "page.html").read_text(encoding="utf-8")
    assert (
        "name it .html, .csv, .md or .json" in run(*given, tmp_path / "report.pdf", code=2).stderr
    )


def test_texts_alone_are_refused(run, samples, tmp_path):
    result = run("report", samples / "items.jsonl", "-o", tmp_path / "report.html", code=1)
    assert "no answers" in result.stderr
    assert not list(tmp_path.glob("*.html"))


def test_unmatched_words_point_to_a_command_that_lists_them(run, samples, write):
    words = [{"annotator": "a", "word": f"zz{letter}", "label": "neutral"} for letter in "abcdfg"]
    inputs = samples / "votes.csv", samples / "items.jsonl", write("words.jsonl", words)
    assert "aggregate --metrics" in run("report", *inputs).stderr
