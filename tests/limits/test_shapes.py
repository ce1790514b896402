"""Small versions of the awkward shapes in benchmarks/scale.py, through every command."""

import json
import tracemalloc

import numpy as np
import pytest

from benchmarks.shapes import Shape
from crowdtk import pipeline
from crowdtk.config import load_config
from crowdtk.reading.read import read
from crowdtk.report.page import content
from tests.records import read_records

SHAPES = {
    "one long sentence": Shape("tokens", 1, 600, annotators=3, per_item=3, labels=2),
    "one long text": Shape("spans", 1, 600, annotators=3, per_item=3, labels=2),
    "two votes an annotator": Shape("classes", 120, annotators=300),
    "two sentences an annotator": Shape("tokens", 40, 10, annotators=100, labels=2),
    "many classes": Shape("classes", 150, annotators=10, labels=150),
    "many classes of text": Shape("classes", 100, 5, annotators=10, labels=100),
    "many span types": Shape("tokens", 12, 10, annotators=5, labels=20),
    "one annotator": Shape("classes", 40, 5, annotators=1, per_item=1),
    "one tagger": Shape("tokens", 30, 10, annotators=1, per_item=1, labels=2),
    "no overlap": Shape("classes", 40, 5, annotators=8, per_item=1),
    "no overlap of spans": Shape("spans", 30, 10, annotators=8, per_item=1, labels=2),
}
FAR_ABOVE_CHANCE = 0.6


@pytest.fixture(params=SHAPES)
def shape(request):
    return SHAPES[request.param]


def test_every_method_finds_most_labels(shape, run, tmp_path):
    (crowd, gold), metrics = shape.write(tmp_path), tmp_path / "run.json"
    for method in ("mv", "rs", "ir", "pan" if shape.task == "classes" else "sembler", "auto"):
        run("aggregate", crowd, "--method", method, "--gold", gold, "--metrics", metrics)
        scores = json.loads(metrics.read_text())["scores"]
        assert scores[scores["metric"]] > FAR_ABOVE_CHANCE, method


def test_the_other_commands_work(shape, run, tmp_path):
    crowd, gold = shape.write(tmp_path)
    model, out = tmp_path / "model", crowd.with_stem("out")
    run("convert", crowd, "-o", out)
    run("train", out, "-o", model)
    run("predict", model, crowd, "-o", out)
    scores = json.loads(run("evaluate", out, "--gold", gold, "--json", "--resamples", 10).stdout)
    assert scores[scores["metric"]] > FAR_ABOVE_CHANCE
    run("report", crowd, "--method", "mv", "--gold", gold, "-o", tmp_path / "page.html")
    run("compare", crowd, "--method", "mv,rs", "--gold", gold)
    run("active-select", crowd)
    run("simulate", gold, "--annotators", shape.annotators, "--per-item", shape.per_item)


@pytest.mark.parametrize("command", ["aggregate", "report", "convert", "active-select"])
@pytest.mark.parametrize(("rows", "limit"), [(100, "free text"), (2500, "2,000")])
def test_free_text_as_the_label_is_refused(run, write, command, rows, limit):
    lines = (f"i{n // 2},a{n % 2},This is my own remark number {n}\n" for n in range(rows))
    told = run(command, write("v.csv", "item,annotator,label\n" + "".join(lines)), code=1).stderr
    assert limit in told
    assert "--label-column" in told


@pytest.mark.parametrize(
    "answer", [{"label": "x"}, {"spans": [[0, 81, "x"]]}], ids=["classes", "spans"]
)
@pytest.mark.parametrize("command", ["aggregate", "report", "active-select"])
def test_a_regex_that_backtracks_without_end_is_refused(run, write, command, answer):
    vote = {"item": "i", "annotator": "ann", "text": "a" * 80 + "b"} | answer
    path = write("v.jsonl", [vote, {"annotator": "ann", "regex": "(a|a)+$", "label": "x"}])
    told = run(command, path, "--set", "words.regex_seconds=0.02", code=1).stderr
    assert f"{path}:2: the regex '(a|a)+$' ran past its limit of 0.02 s" in told


def test_the_page_leaves_out_an_item_that_is_too_long_and_counts_it(run, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "LONGEST_ITEM", 100)
    crowd, _ = SHAPES["one long text"].write(tmp_path)
    page = run("report", crowd, "--method", "mv", "-o", "-").stdout
    assert '"queue":[]' in page
    assert '"oversized":1' in page


def test_labels_to_be_scored_take_less_room_than_their_marginals():
    records = [{"item": f"i{n}", "annotator": "ann", "label": f"c{n}"} for n in range(500)]
    config = load_config(flags={"method": "mv"})
    consensus = pipeline.aggregate(read_records(records).dataset, config).consensus
    tracemalloc.start()
    labelling = consensus.labelling()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < consensus.posteriors[0].marginals.nbytes
    assert labelling.answers == list(consensus.answers())


def test_part_of_a_consensus_has_the_same_answers(shape, tmp_path):
    dataset = read([shape.write(tmp_path).crowd]).dataset
    consensus = pipeline.aggregate(dataset, load_config(flags={"method": "mv"})).consensus
    part = consensus.take(np.arange(len(dataset.corpus))[::-3][::-1])
    assert list(part.answers()) == list(consensus.answers())[::-3][::-1]
