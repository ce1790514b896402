"""`--cluster` on real worker processes, against one process on the same files."""

import csv
import gzip
import json
import sys
from queue import Queue

import numpy as np
import pytest

from crowdtk import progress
from crowdtk.cluster import connection, overlaps
from tests.store.released import FOLDER

SKILLS = (0.9, 0.9, 0.8, 0.35, 0.35, 0.35, 0.35)


@pytest.fixture
def votes(write):
    """Four files of simulated votes. An item's true label is its number modulo 3."""
    rng = np.random.default_rng(0)
    for number, items in enumerate(np.split(np.arange(1200), 4)):
        rows = [
            f"{item},a{who},{(item + (rng.random() > skill) * rng.integers(1, 3)) % 3}\n"
            for item in items
            for who, skill in enumerate(SKILLS)
        ]
        path = write(f"in/{number}.csv", "item,annotator,label\n" + "".join(rows))
    return path.parent


@pytest.fixture
def sentences(write, samples):
    """The sample crowd in three files."""
    blocks = (samples / "ann.conll").read_text().strip().split("\n\n")
    header = next(line for line in blocks[0].split("\n") if line.startswith("# annotators"))
    for number in range(3):
        own = "\n\n".join(blocks[number::3]) + "\n"
        path = write(f"in/{number}.conll", f"{header}\n" * bool(number) + own)
    return path.parent


def table(*paths):
    """Each item's row. None may be there twice."""
    rows = [row for path in paths for row in csv.DictReader(path.read_text().splitlines())]
    assert len({row["item"] for row in rows}) == len(rows)
    return {row["item"]: row for row in rows}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def records(text):
    return {(r["item"], r.get("question")): r for r in map(json.loads, text.splitlines())}


def all_records(folder):
    return records("".join(path.read_text() for path in sorted(folder.rglob("*.jsonl"))))


@pytest.mark.parametrize("method", ["auto", "mv"])
def test_a_small_corpus_gets_one_processs_tags(run, cluster, sentences, tmp_path, method):
    alone = records(run("aggregate", sentences, "--method", method, "--to", "jsonl").stdout)
    run("aggregate", sentences, "--method", method, *cluster, "-o", tmp_path / "out")
    assert sorted(contents(tmp_path / "out")) == ["0.conll", "1.conll", "2.conll"]
    found = records(run("convert", tmp_path / "out", "--to", "jsonl").stdout)
    assert found.keys() == alone.keys()
    assert all(found[k]["labels"] == r["labels"] for k, r in alone.items())


def rows(*said, header="item,annotator,label"):
    return "\n".join([header, *" ".join(said).split(), ""])


CORPORA = {
    "numbers": {"a.csv": rows("1,a,1 1,b,1 2,a,2"), "b.csv": rows("3,a,1.0 3,b,1.0 4,b,2.0")},
    "cases": {
        "a.csv": rows("1,a,Pos 1,b,Pos 1,c,pos 2,a,neg"),
        "b.csv": rows("3,a,pos 3,b,pos 4,a,NEG 4,b,NEG"),
    },
    "cases on purpose": {
        "a.csv": rows("1,a,M 1,b,M 2,a,m 2,b,m"),
        "b.csv": rows("3,a,m 3,b,m 4,a,m"),
    },
    "ties": {"a.csv": rows("1,a,x 1,b,y 2,a,x"), "b.csv": rows("3,a,y 4,a,y 5,b,y 6,a,x 6,b,y")},
    "repeats": {
        "a.csv": rows("1,a,x 1,a,x 1,a,y 1,b,y 2,a,x"),
        "b.csv": rows("3,a,x 3,a,x 3,b,y 3,c,y 4,a,x"),
    },
    "no ids": {
        "a.csv": rows("Hot.,pos,pos,neg Stale.,neg,neg,pos", header="text,ann,bo,cy"),
        "b.csv": rows("Cold.,neg,neg,neg Good.,pos,pos,neg", header="text,ann,bo,cy"),
    },
    "tags without ids": {
        "a.conll": "to O O\nOslo B-LOC B-LOC\n\nno O O\n",
        "b.conll": "in O O\nRome B-loc O\n\nBo B-PER B-PER\n\nBonn B-LOC B-LOC\n",
    },
    "numbered files": {
        f"{who}.csv": rows(said, header="item,label")
        for who, said in enumerate(["1,x 2,y", "1,x 2,x", "1,y 2,x", "3,y"])
    },
    "one unnamed annotator": {"ann.csv": rows("1,x 2,y", header="item,label")},
    "folders of people": {
        f"{who}/{part}.csv": rows(f"{part}1,{said} {part}2,y", header="item,label")
        for who, said in [("ann", "x"), ("bo", "x"), ("cy", "y")]
        for part in ("news", "blogs")
    },
    "choices in one file": {
        "a.jsonl": [{"item": 1, "annotator": name, "label": ["x", "y"]} for name in "ab"],
        "b.jsonl": [{"item": 2, "annotator": name, "label": "z"} for name in "ab"],
    },
}


@pytest.mark.parametrize("method", ["auto", "mv"])
@pytest.mark.parametrize("corpus", CORPORA)
def test_files_are_read_as_in_one_process(run, cluster, write, tmp_path, corpus, method):
    for name, content in CORPORA[corpus].items():
        write(f"in/{name}", content)
    command = ("aggregate", tmp_path / "in", "--method", method, "--to", "jsonl")
    alone = records(run(*command).stdout)
    run(*command, *cluster, "-o", tmp_path / "out")
    found = all_records(tmp_path / "out")
    assert found.keys() == alone.keys()
    for key, record in alone.items():
        for field in ("text", "tokens", "label", "labels", "tied"):
            assert found[key].get(field, False) == record.get(field, False)
        assert found[key].get("probabilities") == pytest.approx(
            record.get("probabilities"), abs=0.01
        )


def test_ties_go_by_all_the_votes_and_not_by_the_sample(run, cluster, write, tmp_path):
    write("in/a.csv", rows("tie,a,x tie,b,y 0,a,x"))
    write("in/b.csv", rows(*(f"{at},a,{'xy'[at > 1]}" for at in range(1, 6))))
    flags = ("--method", "mv", "--set", "cluster.sample=1")
    run("aggregate", tmp_path / "in", *flags, *cluster, "-o", tmp_path / "out")
    assert table(tmp_path / "out" / "a.csv")["tie"]["label"] == "y"


def test_a_task_without_a_model_to_share_is_refused(run, cluster, write, tmp_path):
    path = write("in/a.csv", rows("1,a,Hello 1,b,Hallo"))
    told = run("aggregate", path, "--task", "text", *cluster, "-o", tmp_path / "out", code=2).stderr
    assert "--cluster cannot share out answers of the task text" in told


def test_losing_the_last_worker_is_told(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(connection, "_WATCH_SECONDS", 0.01)
    told, place = Queue(), {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, processes=False, protocol="tcp", **place) as own,
        progress.told_to(told.put),
        connection.connected(own.scheduler_address),
    ):
        assert told.empty()
        own.scale(0)
        assert told.get(timeout=30).startswith("waiting for a worker")


def test_annotators_are_estimated_from_every_shard(run, cluster, votes, tmp_path):
    """A sample of one item per file cannot tell who is good, and the vote is 82% right."""

    def accuracy(*paths):
        return np.mean([int(row["label"]) == int(item) % 3 for item, row in table(*paths).items()])

    run("aggregate", votes, "-o", tmp_path / "alone.csv")
    result = run("aggregate", votes, *cluster, "--set", "cluster.sample=4", "-o", tmp_path / "out")
    assert "8,400 answers on 1,200 items by 7 annotators" in result.stderr
    assert "fitted on 5 items" in result.stderr
    assert accuracy(*(tmp_path / "out").iterdir()) > accuracy(tmp_path / "alone.csv") - 0.01 > 0.93


def test_a_killed_worker_changes_nothing(run, client, cluster, votes, tmp_path):
    def die_once_while_writing(marker):
        import os
        import signal

        from crowdtk.writing import lines

        def write_lines(*arguments, original=lines.write_lines):
            try:
                os.close(os.open(marker, os.O_CREAT | os.O_EXCL))
            except FileExistsError:
                return original(*arguments)
            return os.kill(os.getpid(), signal.SIGKILL)

        lines.write_lines = write_lines

    flags = (*cluster, "--set", "cluster.sample=1000")
    run("aggregate", votes, *flags, "-o", tmp_path / "calm")
    before = set(client.run(die_once_while_writing, str(tmp_path / "killed")))
    run("aggregate", votes, *flags, "-o", tmp_path / "out")
    assert len(before - set(client.nthreads())) == 1
    assert contents(tmp_path / "out") == contents(tmp_path / "calm")
    assert {path.name for path in tmp_path.iterdir()} == {"in", "calm", "out", "killed"}


def test_a_fault_in_one_file_leaves_no_output(run, cluster, write, tmp_path):
    write("in/a.csv", "item,annotator,label\n1,ann,dry\n")
    write("in/b.csv", "item,annotator,label\n2,ann,damp\n")
    model = FOLDER / "classes-auto.model"
    result = run("predict", model, tmp_path / "in", *cluster, "-o", tmp_path / "out", code=1)
    assert "b.csv:2: the model has no label 'damp'" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_votes_texts_and_word_labels_in_different_files_meet(run, cluster, samples, tmp_path):
    inputs = [samples / name for name in ("votes.csv", "items.jsonl", "words.jsonl")]
    alone = records(run("aggregate", *inputs).stdout)
    result = run("aggregate", *inputs, *cluster, "--to", "jsonl", "-o", tmp_path / "out")
    assert "2 files share items" in result.stderr
    assert sum(len(each.splitlines()) for each in contents(tmp_path / "out").values()) == len(alone)
    found = all_records(tmp_path / "out")
    assert {k: r["label"] for k, r in found.items()} == {k: r["label"] for k, r in alone.items()}


def test_an_item_in_two_files_is_labelled_once_or_refused(
    run, cluster, write, tmp_path, monkeypatch
):
    write("in/a.csv", "item,annotator,label\n1,ann,x\n2,ann,x\n")
    write("in/b.csv", "item,annotator,label\n2,bo,y\n2,cy,y\n3,bo,y\n")
    write("in/c.csv", "item,annotator,label\n4,ann,x\n")
    write("in/_SUCCESS", "")
    command = ("aggregate", tmp_path / "in", "--method", "mv", *cluster, "-o", tmp_path / "out")
    monkeypatch.setattr(overlaps, "_KEYS_PER_JOB", 2)
    run(*command)
    found = [table(path) for path in sorted((tmp_path / "out").iterdir())]
    assert [list(each) for each in found] == [["1", "2"], ["3"], ["4"]]
    assert found[0]["2"]["label"] == "y"
    monkeypatch.setattr(overlaps, "MAX_JOINED_SIZE", 3)
    assert "a.csv: it shares 1 item with b.csv" in run(*command, code=1).stderr


@pytest.mark.parametrize(("columns", "sizes"), [(1, [2, 0, 0]), (2, [2, 2, 2])])
def test_files_without_ids_are_joined_only_if_they_are_annotators_copies(
    run, cluster, write, tmp_path, columns, sizes
):
    for name in "abc":
        write(
            f"in/{name}.conll",
            f"to{' O' * columns}\nOslo{' B-LOC' * columns}\n\nno{' O' * columns}\n",
        )
    flags = ("--method", "mv", "--to", "jsonl")
    run("aggregate", tmp_path / "in", *flags, *cluster, "-o", tmp_path / "out")
    found = sorted(contents(tmp_path / "out").items())
    assert [len(content.splitlines()) for _, content in found] == sizes


def test_each_question_has_all_its_labels_in_every_file(run, cluster, write, tmp_path):
    for item, mood in enumerate(["glad", "sad"]):
        said = [{"question": "mood", "label": mood}, {"question": "topics", "label": [mood, "x"]}]
        rows = [{"item": item, "annotator": name, **each} for name in "ab" for each in said]
        write(f"in/{item}.jsonl", rows)
    run(
        "aggregate",
        tmp_path / "in",
        "--question-column",
        "question",
        *cluster,
        "-o",
        tmp_path / "out",
    )
    found = all_records(tmp_path / "out")
    assert (found["0", "mood"]["label"], found["1", "topics"]["label"]) == ("glad", ["sad", "x"])
    assert list(found["0", "mood"]["probabilities"]) == ["glad", "sad"]


def test_a_type_and_a_scheme_that_the_sample_lacks_are_kept(run, cluster, write, tmp_path):
    plain = "".join(f"w{at} O O\n\n" for at in range(50))
    path = write("in/a.conll", plain + "Oslo S-LOC S-LOC\n")
    run("aggregate", path, *cluster, "--set", "cluster.sample=1", "-o", tmp_path / "out")
    assert (tmp_path / "out" / "a.conll").read_text().endswith("Oslo\tS-LOC\n\n")


def test_files_of_different_tasks_are_named(run, cluster, write, tmp_path):
    paths = write("a.conll", "Oslo B-LOC O\n"), write("in/b.csv", "item,annotator,label\nt,a,x\n")
    told = run("aggregate", *paths, *cluster, "-o", tmp_path / "out", code=1).stderr
    assert all(path.name in told for path in paths)


def test_ratings_keep_their_scale(run, cluster, write, tmp_path):
    for item, grade in enumerate(["low", "high"]):
        write(f"in/{item}.csv", f"item,annotator,label\n{item},a,{grade}\n{item},b,{grade}\n")
    flags = ("--task", "ratings", "--set", "input.scale=[low, mid, high]", "--method", "mv")
    run("aggregate", tmp_path / "in", *flags, *cluster, "-o", tmp_path / "out")
    found = table(*(tmp_path / "out").iterdir())
    assert [found[item]["value"] for item in "01"] == ["1.0", "3.0"]


def test_local_workers_predict_each_file_as_one_process_does(run, samples, write, tmp_path):
    text = (samples / "new.txt").read_bytes()
    model, plain = FOLDER / "names-auto.model", write("in/a.txt", text)
    write("in/deep/b.txt.gz", gzip.compress(text))
    run("predict", model, tmp_path / "in", "--cluster", 1, "-o", tmp_path / "out")
    first = (tmp_path / "out" / "a.jsonl").read_bytes()
    second = gzip.decompress((tmp_path / "out" / "deep" / "b.jsonl.gz").read_bytes())
    assert first == run("predict", model, plain).stdout.encode()
    assert first + second == run("predict", model, tmp_path / "in").stdout.encode()


def test_a_folder_may_hold_only_what_the_run_replaces(run, cluster, votes, write, tmp_path):
    earlier = write("out/0.csv", "earlier")
    command = ("aggregate", votes, "--method", "mv", *cluster, "-o", earlier.parent)
    run(*command)
    assert len(table(earlier)) == 300
    write("out/notes.csv", "the user's")
    assert "'notes.csv'" in run(*command, code=2).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("in --cluster 2 -o in/out", "one inside the other"),
        ("in/0.csv --cluster 2 -o in", "one inside the other"),
        ("- --cluster 2 -o out", "stdin"),
        ("in --cluster 0 -o out", "cannot start 0 workers"),
        ("in --cluster many -o out", "neither a number nor an address"),
    ],
)
def test_a_request_that_cannot_work_starts_nothing(run, votes, monkeypatch, words, message):
    monkeypatch.chdir(votes.parent)
    assert message in run("aggregate", *words.split(), code=2).stderr


def test_without_dask_the_install_command_is_given(run, votes, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = run("aggregate", votes, "--cluster", 2, "-o", tmp_path / "out", code=2)
    assert "pip install 'crowdtk[cluster]'" in result.stderr


def test_spans_may_have_their_texts_in_another_file(run, cluster, write, tmp_path):
    spans = [{"item": at, "annotator": "ann", "spans": [[0, 2, "PER"]]} for at in range(3)]
    answers = write("in/a.jsonl", spans)
    flags = (*cluster, "-o", tmp_path / "out", "--keep-columns", "split,nope")
    assert "a.jsonl:1: item '0' has spans" in run("aggregate", answers, *flags, code=1).stderr
    write("in/b.jsonl", [{"item": at, "text": "Bo ran", "split": "dev"} for at in range(3)])
    notes = run("aggregate", answers.parent, *flags).stderr
    assert "no input has 'nope'" in notes
    assert "no input has 'split'" not in notes
    found = all_records(tmp_path / "out").values()
    assert [(each["spans"][0]["end"], each["split"]) for each in found] == [(2, "dev")] * 3
