"""The fast path for classes gives what the general writers do."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.data.posterior import Posterior
from crowdtk.tasks.classes.data import ClassConsensus, ClassDataset
from crowdtk.writing import class_rows, joining
from crowdtk.writing.outputs import consensus_output
from crowdtk.writing.write import write_answers, write_consensus

AWKWARD = st.text("a1=+-@'\"\\,;\t\r\n #é李😀\x01", max_size=4) | st.text("a1-_", max_size=3)
NUMBERS = st.floats(0, 1) | st.sampled_from([0.0, -0.0, 1.0, 1e-6, 4e-7, 0.1, 0.9999996, 2.5e-6])


@st.composite
def consensuses(draw):
    ids = draw(st.lists(AWKWARD, min_size=1, max_size=4, unique=True))
    names = tuple(draw(st.lists(AWKWARD, min_size=1, max_size=3, unique=True)))

    def column(values):
        return [draw(values) for _ in ids]

    texts = column(st.none() | AWKWARD) if draw(st.booleans()) else None
    own = st.none() | AWKWARD | st.integers(-5, 5) | st.lists(AWKWARD, max_size=1)
    dataset = ClassDataset(
        Corpus(ids, texts),
        (Evidence(LabelSet(names), (), Votes.none()),),
        question=draw(st.none() | AWKWARD),
        kept={"own, field": dict(zip(ids, column(own), strict=True))} if texts else {},
    )
    marginals = np.array([column(NUMBERS) for _ in names]).T
    known, tied = np.array(column(st.booleans())), np.array(column(st.booleans()))
    return ClassConsensus(dataset, (Posterior(marginals, marginals.argmax(axis=1), known, tied),))


def parsed(path):
    with path.open(newline="", encoding="utf-8") as stream:
        if path.suffix == ".jsonl":
            return [list(json.loads(line).items()) for line in stream]
        rows = list(csv.DictReader(stream, delimiter="\t" if path.suffix == ".tsv" else ","))
    numeric = ("confidence", "p:")
    return [[(k, float(v) if k.startswith(numeric) else v) for k, v in r.items()] for r in rows]


@pytest.mark.parametrize("to", ["jsonl", "csv", "tsv"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(consensuses())
def test_it_writes_what_the_general_writer_does(tmp_path, monkeypatch, to, consensus):
    monkeypatch.setattr(class_rows, "_BATCH_NUMBERS", 8)
    fast, general = tmp_path / f"fast.{to}", tmp_path / f"general.{to}"
    assert class_rows.suit([consensus_output(consensus)])
    write_consensus(consensus, fast)
    write_answers(replace(consensus_output(consensus), batches=None), general)
    assert parsed(fast) == parsed(general)


@given(st.lists(st.tuples(AWKWARD, NUMBERS | st.floats(), NUMBERS), min_size=1, max_size=5))
def test_the_compiled_kernel_gives_its_twins_bytes(rows):
    compiled = pytest.importorskip("crowdtk.writing._joining")
    texts, numbers = [row[0] for row in rows], np.array([row[1:] for row in rows])
    columns = [b"<", texts, ([b"", b"; "], numbers), [each.encode() for each in texts], b""]
    columns.append(([b"no", b"more than sixteen bytes"], np.arange(len(rows), dtype=np.int32) % 2))
    assert compiled.join_rows(columns, len(rows)) == joining.reference_join_rows(columns, len(rows))


@pytest.mark.parametrize(
    "column",
    [["a"], [1, 2], "ab", ([b""], np.zeros(2, "f4")), ([], b""), ([b""], np.ones(2, "i4"))],
)
def test_the_compiled_kernel_refuses_a_column_that_does_not_fit(column):
    compiled = pytest.importorskip("crowdtk.writing._joining")
    with pytest.raises((TypeError, ValueError)):
        compiled.join_rows([column], 2)


def test_numbers_are_short_and_have_no_exponent():
    numbers = np.array([[0, 1, 0.5, 0.000012, 0.1234567]])
    assert joining.join_rows([([b" "] * 5, numbers)], 1) == b" 0.0 1.0 0.5 0.000012 0.123457"
