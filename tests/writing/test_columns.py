"""Every format spells the same records, however awkward their text and numbers."""

import csv
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowdtk.data import columns
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.data.posterior import Posterior
from crowdtk.tasks.classes.data import ClassConsensus, ClassDataset
from crowdtk.tasks.interface.columns import Columns
from crowdtk.text.spreadsheet import unguarded
from crowdtk.writing import batches, lines
from crowdtk.writing.output import Output
from crowdtk.writing.outputs import consensus_output
from crowdtk.writing.records import records
from crowdtk.writing.rows import consensus_rows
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


def expected(consensus):
    """From the answers, which share no code with the columns."""
    for answer in consensus.answers():
        record = {"item": answer.item, "question": answer.question, "text": answer.text}
        record = {name: value for name, value in record.items() if value is not None}
        record |= answer.value.record(answer.confidence) | ({"tied": True} if answer.tied else {})
        yield record | (answer.kept or {})


def close(records):
    return [
        each | {"probabilities": pytest.approx(each["probabilities"], abs=1.1e-6)}
        for each in records
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], derandomize=True)
@given(consensuses())
def test_jsonl_csv_and_the_api_give_the_answers_records(tmp_path, monkeypatch, consensus):
    monkeypatch.setattr(columns, "_CHUNK_ROWS", 2)
    wanted = list(expected(consensus))
    write_consensus(consensus, tmp_path / "out.jsonl")
    written = list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines()))
    assert written == list(records([consensus_output(consensus)])) == close(wanted)
    write_consensus(consensus, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as stream:
        for row, record in zip(csv.DictReader(stream), written, strict=True):
            for name in ("item", "text", "label"):
                assert unguarded(row.get(name, "")) == (record.get(name) or "")
            shares = {name[2:]: float(cell) for name, cell in row.items() if name[:2] == "p:"}
            assert shares == record["probabilities"]


def test_numbers_are_short_and_have_no_exponent():
    spelled = lines.spelled_probabilities(np.array([0, 1, 0.5, 0.000012, 0.1234567, 0.12, 0.1201]))
    assert " ".join(spelled.to_pylist()) == "0.0 1.0 0.5 0.000012 0.123457 0.12 0.1201"


def test_of_many_labels_only_the_probabilities_that_matter_are_listed():
    numbers = np.full((4, 2000), 1e-5)
    numbers[0, [7, 9]] = 0.9, 0.08
    numbers[1] = 1 / 2000
    numbers[2, :100] = np.linspace(0.005, 0.015, 100)
    numbers[3, :30] = 0.8  # choices
    peaked, flat, spread, chosen = columns.ByLabelColumn(range(2000), numbers).tolist()
    assert (peaked, flat) == ({7: 0.9, 9: 0.08}, {0: 0.0005})
    assert (list(spread), list(chosen)) == (list(range(80, 100)), list(range(30)))


def test_a_consensus_on_many_labels_is_scored_in_every_format(run, write, tmp_path):
    rows = "".join(f"t{at},{who},c{at % 150}\n" for at in range(300) for who in "ab")
    votes = write("v.csv", "item,annotator,label\n" + rows)
    gold = write("g.csv", "item,label\n" + "".join(f"t{at},c{at % 150}\n" for at in range(300)))
    for out in (tmp_path / f"out.{to}" for to in ("jsonl", "csv", "parquet")):
        run("aggregate", votes, "--method", "mv", "-o", out)
        assert json.loads(run("evaluate", out, "--gold", gold, "--json").stdout)["accuracy"] == 1
    first = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert first["probabilities"] == {"c0": 1.0}


@pytest.mark.parametrize("to", ["jsonl", "csv"])
@pytest.mark.parametrize("command", [("aggregate", "--method", "mv"), ("convert",)])
def test_the_size_of_a_batch_changes_nothing(run, questions, monkeypatch, command, to):
    whole = run(*command, questions, "--to", to).stdout
    monkeypatch.setattr(batches, "_WINDOW_ITEMS", 1)
    assert run(*command, questions, "--to", to).stdout == whole


def test_records_that_are_not_about_items_need_only_their_columns(tmp_path):
    class Ranked(Columns):
        def of_consensus(self, consensus):
            types = {"option": str, "interval": [float], "shares": columns.ByLabel("share:")}
            yield columns.Rows.of_records(ranked, types)

        def flat(self, rows):
            return rows.with_ends("interval")

    ranked = [{"option": "A", "interval": [-1.5, 2.0], "shares": {"x": 0.25, "y": 0.75}}]
    task = SimpleNamespace(columns=Ranked({}, {}))
    dataset = SimpleNamespace(corpus=Corpus(["prompt"], None), kept={})
    for to in ("jsonl", "csv", "parquet"):
        output = Output(task, ())
        rows = consensus_rows(output, SimpleNamespace(dataset=dataset, tied=None, shares=None))
        write_answers(replace(output, rows=[rows]), tmp_path / f"out.{to}")
    assert [json.loads((tmp_path / "out.jsonl").read_text())] == ranked
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == ranked
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "option,interval_low,interval_high,share:x,share:y",
        "A,-1.5,2.0,0.25,0.75",
    ]
