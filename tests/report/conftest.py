import json

import numpy as np
import pytest

from crowdtk import pipeline
from crowdtk.config import load_config
from tests.records import read_records


@pytest.fixture
def fitted():
    def fit(records, method="mv", trust=()):
        config = load_config(flags={"method": method, "trust": trust})
        return pipeline.aggregate(read_records(records).dataset, config)

    return fit


@pytest.fixture
def report(run, write):
    """The findings of `report --json` on some JSONL records."""

    def on(records, *arguments):
        votes = write("votes.jsonl", records)
        return json.loads(run("report", votes, "--json", "--method", "mv", *arguments).stdout)

    return on


@pytest.fixture
def crowd():
    """Simulated votes of annotators with these accuracies, named a0, a1, ..."""

    def simulate(accuracies, items, per_item=None, labels=3, seed=0):
        rng, records = np.random.default_rng(seed), []
        for item, truth in enumerate(rng.integers(labels, size=items)):
            for who in rng.permutation(len(accuracies))[:per_item]:
                slip = 0 if rng.random() < accuracies[who] else rng.integers(1, labels)
                label = f"c{(truth + slip) % labels}"
                records.append({"item": f"i{item}", "annotator": f"a{who}", "label": label})
        return records

    return simulate
