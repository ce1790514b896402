import csv
import gzip
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowdtk import files, pipeline
from crowdtk.config import load_config
from crowdtk.data.answers import Labelling
from crowdtk.errors import UsageError
from crowdtk.reading.read import read, read_labelling
from crowdtk.tasks import CHOICES, CLASSES, SPANS, TOKENS
from crowdtk.text.spreadsheet import guarded, unguarded
from crowdtk.writing.write import write_consensus, write_dataset, write_labelling
from tests.records import read_records

AWKWARD = st.text("ab=+-@'\",;\t\r\n #|é李😀\x85", max_size=6)
NAMES = st.text("ab=-'\",; #é李", min_size=1, max_size=4).filter(lambda name: name == name.strip())
LABELS = st.sampled_from(["x", "=y", "'=y", "NA", "-1", 'a, "b"', "李"])
TAGS = [["B-X", "I-X", "O"], ["O", "B-李", None], ["B-X", "B-X", "B-a b"]]
with_files = settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def crowds(draw, task):
    records = []
    for item in draw(st.lists(NAMES, min_size=1, max_size=3, unique=True)):
        if task is TOKENS:
            content = {"tokens": draw(st.lists(NAMES, min_size=3, max_size=3))}
            said = st.fixed_dictionaries({"labels": st.sampled_from(TAGS)})
        elif task is SPANS:
            content = {"text": f"{draw(AWKWARD)}Bob{draw(AWKWARD)}"}
            ends = st.lists(st.integers(0, len(content["text"])), min_size=2, max_size=2)
            span = st.builds(lambda ends, label: [*sorted(ends), label], ends, LABELS)
            said = st.fixed_dictionaries({"spans": st.lists(span, max_size=3)})
        else:
            content = {"text": draw(st.none() | AWKWARD.filter(bool))}
            label = LABELS if task is CLASSES else st.lists(LABELS, max_size=2)
            said = st.fixed_dictionaries({"label": label})
        records.append({"item": item, **content})
        for annotator in draw(st.lists(NAMES, min_size=len(records) == 1, max_size=2, unique=True)):
            records.append({"item": item, "annotator": annotator, **draw(said)})
    return read_records(records).dataset


def vote(dataset):
    return pipeline.aggregate(dataset, load_config(flags={"method": "mv"})).consensus


UNRATED = [CLASSES, CHOICES, TOKENS, SPANS]
PAIRS = [(task, to) for task in UNRATED for to in ("jsonl", "csv", "tsv")] + [(TOKENS, "conll")]


@pytest.mark.parametrize(("task", "to"), PAIRS)
@with_files
@given(data=st.data())
def test_a_crowd_and_its_consensus_round_trip(tmp_path, task, to, data):
    dataset, path = data.draw(crowds(task)), tmp_path / f"out.{to}"
    write_dataset(dataset, path)
    again = read([path]).dataset
    assert (again.task, again.corpus.ids) == (task, dataset.corpus.ids)
    assert again.corpus.texts == dataset.corpus.texts
    assert list(again.answers()) == list(dataset.answers())

    write_consensus(consensus := vote(dataset), path)
    for ours, theirs in zip(consensus.answers(), read_labelling(path).answers, strict=True):
        if ours.value.labels() and ours.value.is_given:
            assert (ours.item, ours.text, ours.tokens) == (theirs.item, theirs.text, theirs.tokens)
            assert sorted(ours.value.content()) == sorted(theirs.value.content())
            assert task.is_sequence or ours.value.record() == theirs.value.record()
            if task is TOKENS:
                assert ours.value.tags == theirs.value.tags
                assert to == "conll" or ours.value.confidences == theirs.value.confidences


@given(AWKWARD)
def test_no_cell_is_a_formula_and_each_can_be_read_back(text):
    assert unguarded(guarded(text)) == text
    assert not guarded(text).lstrip().startswith(tuple("=+-@"))


def test_ties_are_flagged_and_numbers_stay_numbers(write, run):
    path = write("v.csv", "item,annotator,label\n=t,a,-1\n=t,b,1\nu,a,1\n")
    rows = csv.DictReader(io.StringIO(run("aggregate", path, "--method=mv", "--to=csv").stdout))
    assert [(row["item"], row["tied"]) for row in rows] == [("'=t", "true"), ("u", "false")]
    lines = run("aggregate", path, "--method=mv").stdout.splitlines()
    assert [json.loads(line).get("tied") for line in lines] == [True, None]


@pytest.mark.parametrize("to", ["jsonl", "csv"])
@pytest.mark.parametrize("said", [{"label": "x"}, {"label": ["x"]}, {"text": "a", "spans": []}])
def test_measurements_round_trip(tmp_path, to, said):
    claims = [{"word": "w"}, {"regex": " =+", "value": 0.5}, {"proportion": 0.25}]
    records = [{"annotator": "bo", "label": "x", **claim} for claim in claims]
    dataset = read_records([{"item": "t", "annotator": "ann", **said}, *records]).dataset
    write_dataset(dataset, tmp_path / "out", to)
    again = read([tmp_path / "out"]).dataset
    assert (again.measurements, again.corpus.ids) == (dataset.measurements, ["t"])


@pytest.mark.parametrize("to", ["jsonl", "csv", "conll"])
def test_a_notice_is_written_and_not_read(tmp_path, samples, to):
    gold, path = read_labelling(samples / "gold.conll"), tmp_path / f"gold.{to}"
    write_labelling(
        Labelling(gold.task, gold.answers[:2]), path, origin={"notice": {"crowd": "simulated"}}
    )
    assert "simulated" in path.read_text()
    assert read_labelling(path).answers == gold.answers[:2]


def test_spans_become_tags_with_a_note_on_nesting(write, run):
    spans = [[0, 12, "ORG"], [8, 12, "LOC"]]
    path = write(
        "s.jsonl", [{"item": "d", "annotator": "a", "text": "Bank of Romes", "spans": spans}]
    )
    result = run("convert", path, "--to", "conll")
    assert result.stdout.endswith("Bank\tB-ORG\nof\tI-ORG\nRome\tI-ORG\ns\tO\n\n")
    assert "tags cannot nest" in result.stderr


def test_what_a_format_cannot_hold_is_refused(write, run, tmp_path):
    votes = write("v.csv", "item,annotator,label\nt,a,x\n")
    assert (
        "classes cannot be written as conll" in run("convert", votes, "--to=conll", code=2).stderr
    )
    tokens = write("t.jsonl", [{"item": "s", "tokens": ["a\nb"], "labels": ["O"]}])
    assert "--to jsonl" in run("convert", tokens, "-o", tmp_path / "out.conll", code=1).stderr
    assert set(tmp_path.iterdir()) == {tokens, votes}


def test_convert_keeps_gold_apart_and_accounts_for_the_input(write, run, load, tmp_path):
    path = write("v.csv", "item,annotator,label,gold\nt,a,x,y\nt,a,x,y\n")
    out, gold, metrics = (tmp_path / name for name in ("out.jsonl.gz", "g.csv", "m.json"))
    run("convert", path, "-o", out, "--metrics", metrics)
    assert b'"gold":true' in gzip.decompress(out.read_bytes())
    assert (load(out).votes, load(out).gold) == ({("t", "a"): "x"}, {"t": "y"})
    account = json.loads(metrics.read_text())["input"]
    assert (account["answers"], account["skipped"]["repeated"]["locations"]) == (1, [f"{path}:3"])
    run("convert", path, "-o", out, "--gold-out", gold)
    assert (load(out).gold, gold.read_text()) == ({}, "item,label\nt,y\n")


def test_an_interrupted_write_leaves_every_old_file_and_nothing_else(write, tmp_path):
    old = [write(name, "old") for name in ("a", "b")]

    def interrupted():
        with files.together():
            with files.atomic_write(old[0]) as stream:
                stream.write(b"new")
            files.write_folder(tmp_path / "folder", [("x/y", b"new")])
            with files.atomic_write(old[1]) as stream:
                stream.write(b"half")
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(old, "old")


def test_a_replaced_file_keeps_its_mode_and_its_links(write, tmp_path):
    target, link = write("target", "old"), tmp_path / "link"
    target.chmod(0o600)
    link.symlink_to(target)
    with files.atomic_write(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_failure_names_the_users_path(write, tmp_path):
    votes, target = write("v.csv", "item,annotator,label\nt,a,x\n"), tmp_path / "no" / "out"
    with pytest.raises(FileNotFoundError) as caught, files.atomic_write(target):
        pass
    assert caught.value.filename == str(target)
    with pytest.raises(UsageError, match="exists"):
        files.write_folder(votes.parent, [])
