"""The jobs, without a cluster."""

import numpy as np
import pytest
from scipy.sparse import issparse

from crowdtk.cluster import fitting
from crowdtk.cluster.folders import InputFile
from crowdtk.cluster.shards import Shard
from crowdtk.cluster.survey import merged, sample_of, survey
from crowdtk.config import load_config
from crowdtk.reading import streaming
from crowdtk.reading.settings import InputSettings


def shard(path):
    return Shard((InputFile(str(path), path.name, path.stat().st_size),))


def sampled(path, quota, trust=()):
    found = survey(shard(path), InputSettings(), trust, None, quota)
    return {item for each in found.samples[None].datasets(set()) for item in each.corpus.ids}


@pytest.fixture
def crowd(write):
    """200 items, each with two votes. The last one has an expert's too."""
    votes = [{"item": at, "annotator": name, "label": "x"} for at in range(200) for name in "ab"]
    return write("crowd.jsonl", [*votes, {"item": 199, "annotator": "expert", "label": "x"}])


def test_the_sample_has_its_size_whatever_the_batches(crowd, monkeypatch):
    whole, original = sampled(crowd, 40), streaming.question_batches
    monkeypatch.setattr(streaming, "question_batches", lambda *given: original(*given, size=500))
    assert len(whole) == 20
    assert sampled(crowd, 40) == whole
    assert max(map(int, whole)) > 100  # not merely the start of the file


def test_an_experts_items_are_always_sampled(crowd):
    assert "199" not in sampled(crowd, 4)
    assert "199" in sampled(crowd, 4, trust=("expert",))


@pytest.mark.parametrize("name", ["ann.conll", "votes.csv", "spans.jsonl"])
def test_statistics_of_shards_add_up_to_those_of_the_whole(run, samples, write, name):
    lines = run("convert", samples / name, "--to", "jsonl").stdout.splitlines(keepends=True)
    whole = write("whole.jsonl", "".join(lines))
    parts = [
        write(f"{side}.jsonl", "".join(x for x in lines if ord(x.split('"')[3][-1]) % 2 == side))
        for side in range(2)
    ]
    config, found = load_config(), survey(shard(whole), InputSettings(), (), None, 1e9)
    questions = merged([found.contents])
    fit = fitting.fit_sample(
        config, questions, sample_of(found, shard(whole), found.contents.examples)
    )
    assert fit.is_summable
    expected, *halves = (
        fitting.statistics(shard(path), fit.model, config, questions) for path in (whole, *parts)
    )
    assert all(halves)
    for key, total in fitting.added(*halves)[0, 0].items():
        ours, theirs = (x.toarray() if issparse(x) else x for x in (total, expected[0, 0][key]))
        np.testing.assert_allclose(ours, theirs, atol=1e-4, err_msg=key)


def test_a_rare_annotator_and_a_rare_label_are_always_in_the_model(write):
    votes = [{"item": at, "annotator": "ann", "label": "x"} for at in range(200)]
    votes[70]["annotator"], votes[130]["label"] = "bo", "y"
    whole = shard(write("crowd.jsonl", votes))
    found = survey(whole, InputSettings(), (), None, 1)
    sample = sample_of(found, whole, found.contents.examples)
    fit = fitting.fit_sample(load_config(), merged([found.contents]), sample)
    (model,) = fit.model.questions
    assert (model.annotators, model.label_names) == (("ann", "bo"), ("x", "y"))
    assert fit.items <= 4
