import json

import pytest

GOLD = "New\tB-LOC\nYork\tI-LOC\nand\tO\nOslo\tB-LOC\n\nNothing\tO\n"


def test_the_tables_show_the_figures(run, write):
    ours = write("ours.conll", GOLD.replace("Oslo\tB-LOC", "Oslo\tB-ORG"))
    gold = write("gold.conll", GOLD)
    shown = run("evaluate", ours, "--gold", gold, "--against", gold, "--resamples", 0).stdout
    lines = [line.split() for line in shown.splitlines()]
    assert ["F1", "0.500"] in lines
    assert ["LOC", "2", "1", "1.000", "0.500", "0.667"] in lines
    assert ["LOC", "1", "1"] in lines
    assert "1 wrong type" in shown
    assert "(F1 1.000): -0.500" in shown


@pytest.mark.parametrize(
    ("crowd", "gold"),
    [("ann.conll", "gold.conll"), ("spans.jsonl", "spans-gold.jsonl"), ("votes.csv", "gold.jsonl")],
)
def test_confidences_survive_the_file(run, samples, tmp_path, crowd, gold):
    ours, metrics, truth = (
        tmp_path / "ours.jsonl",
        tmp_path / "run.json",
        ["--gold", samples / gold],
    )
    run("aggregate", samples / crowd, "--method", "ir", "-o", ours, *truth, "--metrics", metrics)
    found = json.loads(run("evaluate", ours, *truth, "--json").stdout)
    direct = json.loads(metrics.read_text())["scores"]
    for figure in (found["metric"], "log_loss", "calibration_error"):
        assert found[figure] == pytest.approx(direct[figure])


def test_different_tokens_are_an_error_at_their_line(run, write):
    ours = write("ours.conll", GOLD.replace("Nothing", "Something"))
    result = run("evaluate", ours, "--gold", write("gold.conll", GOLD), code=1)
    assert "ours.conll:6" in result.stderr
    assert "gold.conll:6" in result.stderr


def test_many_labels_and_odd_names_stay_readable(run, write):
    gold = write("gold.jsonl", [{"item": at, "label": f"\x1b[2J{at}"} for at in range(300)])
    ours = write("ours.jsonl", [{"item": at, "label": f"\x1b[2J{at // 2}"} for at in range(300)])
    shown = run("evaluate", ours, "--gold", gold).stdout
    assert "\x1b" not in shown
    assert "250 rarer labels" in shown
    assert len(shown.splitlines()) < 100


def test_a_json_file_gets_json(run, write, tmp_path):
    gold = write("gold.conll", GOLD)
    run("evaluate", gold, "--gold", gold, "-o", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["f1"] == 1


def test_a_csv_of_scores_has_a_row_for_each_figure(run, write, tmp_path):
    ours = write("pred.csv", "item,label\nt1,a\nt2,b\n")
    gold = write("gold.csv", "item,label\nt1,a\nt2,a\n")
    run("evaluate", ours, "--gold", gold, "-o", tmp_path / "scores.csv")
    lines = (tmp_path / "scores.csv").read_text().splitlines()
    assert lines[:2] == ["figure,value,low,high,label", "accuracy,0.5,0.0,1.0,"]
    assert "recall,0.5,,,a" in lines
    refused = run("evaluate", ours, "--gold", gold, "-o", tmp_path / "scores.xlsx", code=2)
    assert "JSON, CSV or text" in refused.stderr


@pytest.mark.parametrize(
    ("text", "span"),
    [("The change G\u2009>\u2009C is rare", [11, 16]), (" The  change G>C is\nrare", [13, 16])],
)
def test_spans_are_compared_on_texts_that_differ_only_in_white_space(run, write, text, span):
    true = {"item": "d1", "text": "The change G > C is rare", "spans": [[11, 16, "MUT"]]}
    ours = write("pred.jsonl", [{"item": "d1", "text": text, "spans": [[*span, "MUT"]]}])
    found = run("evaluate", ours, "--gold", write("gold.jsonl", [true]), "--json")
    assert json.loads(found.stdout)["f1"] == 1
