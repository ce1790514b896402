import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest

from crowdtk.experiments.plots import Line, PlottedFigure, interval_plot, line_plot
from crowdtk.experiments.thinning import Thinning
from crowdtk.reading.read import read


@pytest.fixture
def compare(run, samples):
    def rows(*flags):
        command = ["compare", samples / "votes.csv", samples / "items.jsonl", "--json"]
        return json.loads(run(*command, "--gold", samples / "gold.jsonl", *flags).stdout)["rows"]

    return rows


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_scores_are_those_of_aggregate_and_evaluate(run, samples, write, tmp_path):
    crowd, gold = samples / "ann.conll", ["--gold", samples / "gold.conll"]
    config = write("mine.yaml", "method: rs\n")
    run("aggregate", crowd, "--method", "mv", "-o", tmp_path / "mv.conll")
    ours = run("aggregate", crowd, "--config", config).stdout
    evaluate = ["evaluate", "-", *gold, "--against", tmp_path / "mv.conll", "--json"]
    expected = json.loads(run(*evaluate, stdin=ours).stdout)
    run("compare", crowd, *gold, "--method", f"mv,{config}", "-o", tmp_path / "rows.csv")
    baseline, row = csv.DictReader((tmp_path / "rows.csv").read_text().splitlines())
    gap = expected["against"]["difference"]
    assert baseline["difference"] == ""
    assert [float(row[key]) for key in ("f1", "low", "high", "difference", "p_value")] == (
        pytest.approx(
            [expected["f1"], *expected["intervals"]["f1"], gap["value"], gap["p_value"]], abs=1e-6
        )
    )


def test_a_curve_rises_and_is_plotted(compare, tmp_path):
    rows = compare("--method", "mv", "--answers", "0,60,9999", "--plot", tmp_path / "curve.svg")
    assert [(row["answers"], row["runs"]) for row in rows] == [(0, 3), (60, 3), (262, 1)]
    assert 0 == rows[0]["accuracy"] < rows[1]["accuracy"] < rows[2]["accuracy"]
    assert {"mv", "answers", "accuracy"} < set(texts((tmp_path / "curve.svg").read_text()))


def test_answered_only_leaves_out_the_items_without_votes(compare):
    (everything,), (answered,) = (
        compare("--method", "mv", "--set", f"answered_only={flag}") for flag in (False, True)
    )
    assert answered["accuracy"] * 72 == pytest.approx(everything["accuracy"] * 80, abs=1e-3)


def test_per_item_stops_where_the_answers_run_out(compare):
    rows = compare("--method", "mv", "--per-item", "2,1,5,9")
    assert [(row["per_item"], row["answers"]) for row in rows] == [(1, 72), (2, 144), (5, 262)]


def test_thinning_keeps_whole_answers_evenly_and_all_of_an_experts(samples):
    dataset = read([samples / "ann.conll"]).dataset
    trusted = np.arange(5) == 0
    thinning = Thinning(dataset, trusted, "even", np.random.default_rng(0))
    kept = list(dataset.keep_answers(thinning.first(60)).answers())
    assert all(answer in list(dataset.answers()) for answer in kept[:5])
    assert [a.item for a in kept if a.annotator != "annotator1"] == list(dataset.corpus.ids)
    assert len(kept) - 60 == sum(a.annotator == "annotator1" for a in dataset.answers())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method", "semblr"], "did you mean 'sembler'"),
        (["--method", "pan"], "cannot label tokens"),
        (["--plot", "curve.png"], "plots are SVG"),
        (["--answers", "5", "--per-item", "1"], "one of them"),
    ],
)
def test_bad_requests_are_refused(run, samples, flags, message):
    command = ["compare", samples / "ann.conll", "--gold", samples / "gold.conll"]
    assert message in run(*command, *flags, code=2).stderr


@pytest.mark.parametrize("values", [[0.0, 0.0], [1.0, 1.0], [0.5, 0.5001], [0.1, 0.9]])
def test_plots_keep_names_as_text_whatever_the_range(values):
    name = "<script>&\x00"
    lines = [Line(name, [1, 2], values), Line("one point", [1], values[:1], [values])]
    estimates = [PlottedFigure(name, values[0], values)]
    for svg in (line_plot(lines, name, "x", "y"), interval_plot(estimates, name, "x")):
        assert texts(svg).count("<script>& ") == 2
