"""What every method owes its users, on every task that it takes."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import crowdtk
from crowdtk.config import load_config
from crowdtk.data.labels import tag_spans
from crowdtk.pipeline import aggregate
from crowdtk.tasks import CLASSES, METHODS, TOKENS
from tests.records import read_records, tagged

ON_CLASSES = list(CLASSES.methods)
ON_SEQUENCES = list(TOKENS.methods)
CASES = [
    *((method, "votes.csv") for method in ON_CLASSES),
    *((method, sample) for method in ON_SEQUENCES for sample in ("ann.conll", "spans.jsonl")),
]
CONFIGS = Path(__file__).parents[2] / "configs"
every_case = pytest.mark.parametrize(("method", "sample"), CASES)
on_sequences = pytest.mark.parametrize("method", ON_SEQUENCES)


def said(record):
    if "spans" in record:
        return [(span["start"], span["end"], span["label"]) for span in record["spans"]]
    return record.get("labels", record.get("label"))


def inputs_of(samples, sample):
    names = ["items.jsonl", sample, "words.jsonl"] if sample == "votes.csv" else [sample]
    return [samples / name for name in names]


def labels_of(records, method, **options):
    return {r["item"]: said(r) for r in crowdtk.aggregate(records, method=method, **options)}


@pytest.mark.parametrize("method", METHODS)
def test_empty_input_gives_empty_output(method):
    assert list(crowdtk.aggregate([], method=method)) == []


_ALL_CASES = """
import json, sys, crowdtk
for method, *inputs in json.loads(sys.argv[1]):
    result = crowdtk.aggregate(*inputs, method=method)
    print(json.dumps([list(result), result.metrics()]))
"""


def test_the_same_seed_gives_the_same_bytes_whatever_the_hash_seed(samples):
    cases = [[method, *map(str, inputs_of(samples, sample))] for method, sample in CASES]
    command = [sys.executable, "-c", _ALL_CASES, json.dumps(cases)]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    )
    assert first.count(b"\n") == len(CASES)
    assert first == second


@every_case
def test_row_order_changes_nothing(samples, method, sample):
    records = list(crowdtk.read(samples / sample))
    shuffled = random.Random(0).sample(records, len(records))
    assert labels_of(shuffled, method) == labels_of(records, method)


@every_case
def test_renamed_labels_change_nothing_but_ties(samples, method, sample):
    def renamed(content):
        text = json.dumps(content)
        return json.loads(text.replace("LOC", "地名").replace('"negative"', '"upset"'))

    records = list(crowdtk.read(samples / sample))
    before = renamed(labels_of(records, method))
    after = renamed(labels_of(renamed(records), method))
    assert sum(before[item] != after[item] for item in before) <= 1


@every_case
def test_a_lone_annotator_is_believed(samples, method, sample):
    records = [r for r in crowdtk.read(samples / sample) if r.get("annotator") == "annotator1"]
    found = labels_of(records, method)
    kept = sum(found[record["item"]] == said(record) for record in records)
    assert kept >= 0.95 * len(records)


def assert_the_expert_is_obeyed(path, **options):
    records = list(crowdtk.read(path))
    found = {r["item"]: said(r) for r in crowdtk.aggregate(records, trust="annotator5", **options)}
    own = [record for record in records if record.get("annotator") == "annotator5"]
    assert [found[record["item"]] for record in own] == [said(record) for record in own]


@every_case
def test_an_expert_has_the_last_word(samples, method, sample):
    assert_the_expert_is_obeyed(samples / sample, method=method)


@pytest.mark.parametrize("config", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_an_expert_has_the_last_word_under_every_shipped_config(samples, config):
    method = load_config(config).run.method
    for sample in (sample for name, sample in CASES if name == method and sample != "spans.jsonl"):
        assert_the_expert_is_obeyed(samples / sample, config=config)


@pytest.mark.parametrize(
    ("sample", "method", "settings"),
    [
        ("ann.conll", "sembler", {"decode": "crf"}),
        ("ann.conll", "sembler", {"decode": "path"}),
        ("ann.conll", "mv", {"unit": "span", "silence": "abstain"}),
        ("ann.conll", "ir", {"many_labels": 2}),
        ("votes.csv", "pan", {"trusted_noise": {"shape": 1, "scale": 100}}),
    ],
)
def test_no_setting_overrules_an_expert(samples, sample, method, settings):
    assert_the_expert_is_obeyed(samples / sample, method=method, settings=settings)


@pytest.mark.parametrize("trust", [(), ("annotator1",)])
@pytest.mark.parametrize("method", ["auto", "ir", "pan"])
def test_a_saved_class_model_labels_its_own_input_as_the_fit_did(samples, tmp_path, method, trust):
    inputs = inputs_of(samples, "votes.csv")
    crowdtk.train(*inputs, method=method, trust=trust).save(tmp_path / "model")
    predicted = crowdtk.load_model(tmp_path / "model").predict(*inputs)
    pairs = zip(crowdtk.aggregate(*inputs, method=method, trust=trust), predicted, strict=True)
    labelled = [pair for pair in pairs if pair[0]["label"] is not None]
    assert len(labelled) >= 72
    for fitted, again in labelled:
        assert again["probabilities"] == pytest.approx(fitted["probabilities"], abs=1e-5)


@every_case
def test_a_saved_model_predicts_as_it_did(samples, tmp_path, method, sample):
    inputs = [samples / sample, *([samples / "items.jsonl"] if sample == "votes.csv" else [])]
    model = crowdtk.train(*inputs, method=method)
    model.save(tmp_path / "model")
    loaded = crowdtk.load_model(tmp_path / "model")
    assert list(loaded.predict(*inputs)) == list(model.predict(*inputs))


@on_sequences
@pytest.mark.parametrize(
    "tags",
    ["O O O", "B-ARG-LOC I-ARG-LOC O", "B-X B-X B-Y", "NOUN VERB INTJ", "B E S", "U-X B-X L-X"],
)
@pytest.mark.parametrize("voters", [1, 2, 5])
def test_a_unanimous_sentence_is_kept(method, tags, voters):
    assert labels_of(tagged("a b c", *[tags] * voters), method) == {"s": tags.split()}


@pytest.mark.parametrize("method", [name for name in ON_SEQUENCES if name != "rs"])
def test_two_of_three_win(method):
    answers = tagged("Ann Lee saw Rome", "B-PER I-PER O O", "B-PER I-PER O B-LOC", "O O O B-LOC")
    assert labels_of(answers, method) == {"s": ["B-PER", "I-PER", "O", "B-LOC"]}


@on_sequences
def test_the_output_is_a_legal_sequence(method):
    """Token by token, the vote is O and then I-PER. Writing would repair that, so read the ids."""
    answers = tagged("a b", *["B-PER I-PER"] * 2, "O B-PER", "O O", "O B-LOC")
    result = aggregate(read_records(answers).dataset, load_config(flags={"method": method}))
    labels, best = result.consensus.dataset.layers[0].labels, result.fits[0].posterior.best
    assert labels.legal[np.append(len(labels), best[:-1]), best].all()


@on_sequences
def test_a_long_unanimous_span_is_kept(method):
    tags = " ".join(["O", "B-X", *["I-X"] * 600, "O"])
    words = " ".join(f"w{number}" for number in range(603))
    assert tag_spans(labels_of(tagged(words, tags, tags, tags), method)["s"]) == [(1, 602, "X")]


@on_sequences
@pytest.mark.parametrize("flat_items", [0, 60])
def test_nested_spans_survive(method, flat_items):
    nested = [(0, 12, "ORG"), (8, 12, "LOC")]
    items = {"nested": ("Bank of Rome", nested)}
    items |= {f"flat{n}": (f"Rome is {n} miles away", [(0, 4, "LOC")]) for n in range(flat_items)}
    records = [
        {"item": item, "annotator": who, "text": text, "spans": [list(span) for span in spans]}
        for item, (text, spans) in items.items()
        for who in "abc"
    ]
    assert labels_of(records, method)["nested"] == nested


@pytest.mark.parametrize("method", ["auto", "sembler"])
@pytest.mark.parametrize("voters", [2, 3])
def test_a_type_that_occurs_once_is_kept_when_all_agree(samples, method, voters):
    records = list(crowdtk.read(samples / "ann.conll"))
    rare = tagged("it was in the morning .", *["O O O B-TIME I-TIME O"] * voters)
    assert labels_of(records + rare, method)["s"] == rare[0]["labels"]
