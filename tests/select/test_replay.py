import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from crowdtk.config import load_config
from crowdtk.reading.read import read, read_labelling
from crowdtk.reading.settings import InputSettings
from crowdtk.select.replay import replay
from crowdtk.select.sellers import GoldExpert, RecordedCrowd
from tests.records import read_records


def bought(step):
    dataset = step.consensus.dataset
    return {(each.item, each.annotator) for each in dataset.answers() if each.annotator}


def test_answers_that_were_not_bought_change_nothing(crowd):
    votes, _ = crowd({"ann": 0.9, "bo": 0.7, "cy": 0.5})
    config = load_config(flags={"select": {"budget": 70, "replay": {"steps": 4}}})
    steps = list(replay(RecordedCrowd(read_records(votes).dataset, config)))
    assert [len(bought(step)) for step in steps] == [step.cost for step in steps]
    assert (steps[0].cost, steps[-1].cost) == (0, 70)
    seen = bought(steps[-1])
    altered = [v if (v["item"], v["annotator"]) in seen else {**v, "label": "x"} for v in votes]
    again = list(replay(RecordedCrowd(read_records(altered).dataset, config)))
    assert list(map(bought, again)) == list(map(bought, steps))


def test_words_are_hidden_only_when_they_are_for_sale(samples):
    files = [samples / name for name in ("votes.csv", "items.jsonl", "words.jsonl")]
    dataset = read(files, InputSettings()).dataset

    def shown(ask):
        flags = {"method": "pan", "select": {"ask": ask, "batch": 3, "budget": 3}}
        steps = replay(RecordedCrowd(dataset, load_config(flags=flags)))
        return [len(step.consensus.dataset.layers[0].measurements) for step in steps]

    total = len(dataset.measurements)
    assert shown("items") == [total, total]
    before, after = shown("words")
    assert before + 3 <= after < total


def test_gain_beats_random_on_a_crowd_with_guessers(run, crowd, write, tmp_path):
    accuracies = {"ann": 0.95, "bo": 0.9, "cy": 0.9} | {f"guesser{n}": 0.35 for n in range(4)}
    votes, gold = crowd(accuracies, items=300)
    files = write("votes.jsonl", votes), "--gold", write("gold.jsonl", gold)
    flags = "--budget", 500, "--steps", 8, "--repeats", 2, "--plot", tmp_path / "curve.svg"
    rows = json.loads(run("replay", *files, *flags, "--json").stdout)["rows"]
    last = {row["strategy"]: row["accuracy"] for row in rows}
    assert last["gain"] > last["even"] + 0.1
    assert last["even"] > last["random"]
    assert ">gain<" in (tmp_path / "curve.svg").read_text()


def test_gain_does_not_follow_a_block_of_similar_models(run, write):
    """Four prompts of one 62% model agree with each other better than five 82% people do."""
    rng = np.random.default_rng(0)

    def noisy(labels, accuracy):
        return (labels + rng.integers(1, 3, 200) * (rng.random(200) > accuracy)) % 3

    truth = rng.integers(3, size=200)
    model = noisy(truth, 0.62)
    given = {f"model{n}": noisy(model, 0.95) for n in range(4)}
    given |= {f"person{n}": noisy(truth, 0.82) for n in range(5)}
    votes = [
        {"item": f"i{item}", "annotator": name, "label": "xyz"[label]}
        for name, labels in given.items()
        for item, label in enumerate(labels)
    ]
    gold = [{"item": f"i{item}", "label": "xyz"[label]} for item, label in enumerate(truth)]
    files = write("votes.jsonl", votes), "--gold", write("gold.jsonl", gold)
    flags = "--budget", 900, "--steps", 4, "--strategy", "gain", "--strategy", "random", "--json"
    rows = json.loads(run("replay", *files, *flags).stdout)["rows"]
    last = {row["strategy"]: row["accuracy"] for row in rows}
    assert last["gain"] > max(last["random"], 0.8)


def test_the_gold_as_an_expert_settles_what_it_is_asked(run, samples):
    files = samples / "ann.conll", "--gold", samples / "gold.conll"
    flags = "--method", "mv", "--expert", "expert", "--steps", 1, "--repeats", 1, "--json"
    start, end = json.loads(run("replay", *files, *flags, "--strategy", "gain").stdout)["rows"]
    assert 0.5 < start["f1"] < end["f1"] == 1
    assert end["answers"] == 60


def test_the_gold_on_items_stays_hidden_while_phrases_are_bought(samples):
    dataset = read([samples / "ann.conll"], InputSettings()).dataset
    config = load_config(
        flags={"method": "mv", "select": {"ask": "words", "budget": 3, "batch": 3}}
    )
    *_, last = replay(GoldExpert(dataset, read_labelling(samples / "gold.conll"), "e", config))
    assert "e" not in {annotator for _, annotator in bought(last)}
    assert 0 < len(last.consensus.dataset.measurements) <= last.answers == 3


def test_the_expert_labels_whole_phrases_only_but_any_phrase_can_be_asked(write):
    crowd = "Bank B-ORG B-ORG\nof I-ORG O\nRome I-ORG B-LOC\n\nSOCCER B-LOC O\n\n" * 2
    gold = "Bank B-ORG\nof I-ORG\nRome I-ORG\n\nSOCCER O\n\n" * 2
    dataset = read([write("crowd.conll", crowd)], InputSettings()).dataset
    config = load_config(flags={"select": {"ask": "words", "replay": {"steps": 1}}})
    *_, last = replay(GoldExpert(dataset, read_labelling(write("g.conll", gold)), "e", config))
    answers = {each.pattern: each.label for each in last.consensus.dataset.measurements}
    assert answers == {"Bank of Rome": "ORG", "SOCCER": "O"}
    assert last.cost == 4  # `Bank` and `Rome` are paid for too


def test_unsold_spans_shape_neither_tokens_nor_labels(write):
    text = {"item": "d", "text": "antiHIV drugs"}
    crowd = [text | {"annotator": "ann", "spans": [[8, 13, "X"]]}]
    gold = read_labelling(write("gold.jsonl", [text | {"spans": [[4, 7, "Y"]]}]))
    config = load_config(flags={"method": "mv", "select": {"replay": {"steps": 1}}})

    def views(seller):
        datasets = [step.consensus.dataset for step in replay(seller)]
        return [(each.corpus.tokens.of_item(0), each.label_names) for each in datasets]

    assert views(GoldExpert(read_records(crowd).dataset, gold, "e", config)) == [
        (["antiHIV", "drugs"], ("X",)),
        (["anti", "HIV", "drugs"], ("X", "Y")),
    ]
    cutting = read_records([text | {"annotator": "ann", "spans": [[4, 7, "X"]]}]).dataset
    before, after = (tokens for tokens, _ in views(RecordedCrowd(cutting, config)))
    assert (before, after) == (["antiHIV", "drugs"], ["anti", "HIV", "drugs"])


def test_bad_usage_names_the_remedy(run, samples):
    votes, gold = samples / "votes.csv", ("--gold", samples / "gold.jsonl")
    assert "--gold" in run("replay", votes, code=2).stderr
    assert "no such answers" in run("replay", votes, *gold, "--annotator", "bo", code=2).stderr
    assert "new name" in run("replay", votes, *gold, "--expert", "annotator1", code=2).stderr


@pytest.mark.skipif(shutil.which("make") is None, reason="needs make")
def test_the_manuals_loop(samples, write, tmp_path):
    page = (samples.parent / "docs" / "active-selection.md").read_text()
    for name, language in (("Makefile", "make"), ("project.yaml", "yaml")):
        write(name, re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1])
    for name in ("items.jsonl", "votes.csv"):
        shutil.copy(samples / name, tmp_path)
    truth = {each.item: each.value.name for each in read_labelling(samples / "gold.jsonl").answers}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def one_round():
        subprocess.run(["make"], cwd=tmp_path, env={**os.environ, "PATH": path}, check=True)
        tasks = json.loads((tmp_path / "tasks.json").read_text())
        asked = {(t["data"]["crowdtk"], n) for t in tasks for n in t["data"]["ask"].split(", ")}
        return tasks, asked, json.loads((tmp_path / "outlook.json").read_text())

    tasks, asked, before = one_round()
    for number, task in enumerate(tasks):
        label = truth.get(task["data"]["crowdtk"].removeprefix("item:"), "neutral")
        result = [{"from_name": "label", "to_name": "text", "value": {"choices": [label]}}]
        names = task["data"]["ask"].split(", ")
        annotations = [{"completed_by": {"email": name}, "result": result} for name in names]
        task |= {"id": number, "annotations": annotations}
    write("answers/round1.json", json.dumps(tasks))
    _, asked_next, after = one_round()
    assert asked_next
    assert not asked & asked_next
    assert 0 < before["cost"] <= 60
    assert after["expected_errors"] < before["expected_errors"]


def test_answers_that_cannot_help_are_explained(run, samples):
    files = samples / "votes.csv", samples / "items.jsonl", "--gold", samples / "gold.jsonl"
    flags = "--method", "mv", "--expert", "e", "--budget", 1, "--steps", 1, "--repeats", 1, "--ask"
    assert "mv will ignore" in run("replay", *files, *flags, "words").stderr
    assert "--expert" not in run("replay", *files, *flags, "proportions", code=2).stderr
