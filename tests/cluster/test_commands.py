"""`--cluster` on real worker processes, against one process on the same files."""

import csv
import gzip
import json
import sys

import numpy as np
import pytest

from crowdtk.cluster import overlaps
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
    return records("".join(path.read_text() for path in sorted(folder.iterdir())))


@pytest.mark.parametrize("method", ["auto", "mv"])
def test_a_small_corpus_gets_one_processs_tags(run, cluster, sentences, tmp_path, method):
    alone = records(run("aggregate", sentences, "--method", method, "--to", "jsonl").stdout)
    run("aggregate", sentences, "--method", method, *cluster, "-o", tmp_path / "out")
    assert sorted(contents(tmp_path / "out")) == ["0.conll", "1.conll", "2.conll"]
    found = records(run("convert", tmp_path / "out", "--to", "jsonl").stdout)
    assert found.keys() == alone.keys()
    # A vote's tie goes to the label that is commoner in its own file.
    assert all(found[k]["labels"] == r["labels"] for k, r in alone.items() if not r.get("tied"))


def test_annotators_are_estimated_from_every_shard(run, cluster, votes, tmp_path):
    """A sample of one item per file cannot tell who is good, and the vote is 82% right."""

    def accuracy(*paths):
        return np.mean([int(row["label"]) == int(item) % 3 for item, row in table(*paths).items()])

    run("aggregate", votes, "-o", tmp_path / "alone.csv")
    result = run("aggregate", votes, *cluster, "--set", "cluster.sample=4", "-o", tmp_path / "out")
    assert "8,400 answers on 1,200 items by 7 annotators" in result.stderr
    assert "fitted on 4 items" in result.stderr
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
    alone = run("predict", model, plain).stdout.encode()
    assert (tmp_path / "out" / "a.jsonl").read_bytes() == alone
    assert gzip.decompress((tmp_path / "out" / "deep" / "b.jsonl.gz").read_bytes()) == alone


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
