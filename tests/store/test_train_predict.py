import json

import pytest

from crowdtk.prediction.question import QuestionPredictor
from crowdtk.reading import streaming
from crowdtk.store.file import load_model
from tests.store.released import FOLDER

TAGGER, CLASSIFIER = FOLDER / "tokens-mv.model", FOLDER / "classes-auto.model"
CHOOSER, NESTED = FOLDER / "choices-mv.model", FOLDER / "spans-auto.model"

# For each task: a new text, the field of its answer, and the answer that the training data implies.
TASKS = {
    "tokens": ("to New York", "labels", ["O", "B-LOC", "I-LOC"]),
    "tags": ("dogs run", "labels", ["N", "V"]),
    "spans": ("Bank of Oslo", "spans", [[0, 12, "ORG"], [8, 12, "LOC"]]),
    "classes": ("hot sun", "label", "dry"),
    "choices": ("icy", "label", ["cold", "wet"]),
}
CASES = [
    (task, method)
    for task in TASKS
    for method in ("auto", "mv", "ir", "rs", "pan" if TASKS[task][1] == "label" else "sembler")
]


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def answer(row, field):
    if field == "spans":
        return [[span["start"], span["end"], span["label"]] for span in row[field]]
    return row[field]


def enlarged(task):
    """The small crowd eight times over, so that the text outweighs any prior."""
    records = list(map(json.loads, (FOLDER / f"{task}.jsonl").read_text().splitlines()))
    return [each | {"item": f"{each['item']}-{copy}"} for copy in range(8) for each in records]


@pytest.mark.parametrize(("task", "method"), CASES)
def test_every_method_learns_every_task(run, write, tmp_path, task, method):
    text, field, expected = TASKS[task]
    run("train", write("crowd.jsonl", enlarged(task)), "--method", method, "-o", tmp_path / "model")
    (row,) = rows(run("predict", tmp_path / "model", write("new.txt", text + "\n")))
    assert answer(row, field) == expected
    assert load_model(tmp_path / "model").settings["method"] == method


@pytest.mark.parametrize(
    ("task", "method"), [("tokens", "auto"), ("tags", "rs"), ("classes", "pan")]
)
def test_the_same_input_gives_the_same_file(run, tmp_path, task, method):
    for name in "ab":
        run("train", FOLDER / f"{task}.jsonl", "--method", method, "-o", tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("method", ["auto", "sembler", "mv"])
def test_new_votes_count_by_what_the_model_knows_of_the_annotator(
    run, write, samples, tmp_path, method
):
    def confidence(*votes, flags=()):
        records = [{"item": "n", "tokens": ["Zed"]}]
        records += [{"item": "n", "annotator": name, "labels": [tag]} for name, tag in votes]
        (row,) = rows(run("predict", tmp_path / "model", write("new.jsonl", records), *flags))
        return row["confidences"][0] if row["labels"] == ["B-ORG"] else 0

    run("train", samples / "ann.conll", "--method", method, "-o", tmp_path / "model")
    best, worst, new = ((name, "B-ORG") for name in ("annotator1", "annotator5", "new"))
    assert confidence(best, new) > confidence(best) > confidence(worst) >= confidence()
    crowd = [("annotator1", "B-PER"), ("annotator2", "B-PER")]
    assert confidence(*crowd, new) == 0
    assert confidence(*crowd, new, flags=["--trust", "new"]) > 0.99


def test_labels_in_the_input_are_told_and_can_be_ignored(run, write):
    labelled, bare = write("gold.conll", "to B-PER\nOslo O\n"), write("bare.conll", "to\nOslo\n")
    ignored = run("predict", TAGGER, labelled, "--ignore-votes")
    assert ignored.stdout == run("predict", TAGGER, bare).stdout
    assert ignored.stdout == run("predict", TAGGER, labelled).stdout
    used = run(
        "predict", TAGGER, write("votes.conll", "# annotators = newcomer\nto O\nOslo B-LOC\n")
    ).stderr
    assert "the predictions take account of 1 answer" in used
    assert "1 new annotator" in used


@pytest.mark.parametrize(
    ("model", "vote"),
    [
        (TAGGER, {"tokens": ["Oslo"], "labels": ["B-PLACE"]}),
        (NESTED, {"text": "Oslo", "spans": [[0, 4, "PLACE"]]}),
        (CLASSIFIER, {"label": "PLACE"}),
        (CHOOSER, {"label": ["dry", "PLACE"]}),
    ],
)
def test_an_unknown_label_is_an_error_until_it_is_renamed(run, write, tmp_path, model, vote):
    new = write("new.jsonl", [{"item": "n7", "annotator": "ann", **vote}])
    message = run("predict", model, new, "-o", tmp_path / "out", code=1).stderr
    assert all(part in message for part in ("new.jsonl:1: ", "PLACE", "n7"))
    assert not (tmp_path / "out").exists()
    known = load_model(model).questions[0].label_names[0]
    run("predict", model, new, "--set", f"input.rename.PLACE={known}")


@pytest.mark.parametrize(
    ("model", "task", "field"), [(TAGGER, "classes", "labels"), (CLASSIFIER, "tokens", "label")]
)
def test_votes_of_another_task_are_refused_unless_ignored(run, model, task, field):
    assert "--ignore-votes" in run("predict", model, FOLDER / f"{task}.jsonl", code=1).stderr
    labelled = rows(run("predict", model, FOLDER / f"{task}.jsonl", "--ignore-votes"))
    assert [bool(row[field]) for row in labelled] == [True] * 6


def test_ignored_spans_leave_no_trace_in_the_tokens(run, write):
    item = {"item": "n", "text": "to Osloish"}
    bare, gold = write("bare.jsonl", [item]), write("gold.jsonl", [item | {"spans": [[3, 7, "X"]]}])
    ignored = run("predict", NESTED, gold, "--ignore-votes")
    assert ignored.stdout == run("predict", NESTED, bare).stdout


@pytest.mark.parametrize(
    ("model", "name"),
    [(TAGGER, "ann.conll"), (TAGGER, "new.txt"), (NESTED, "spans.jsonl"), (CHOOSER, "items.jsonl")],
)
def test_small_batches_give_what_one_does(run, samples, monkeypatch, model, name):
    def counting(predictor, dataset, *others):
        sizes.append(len(dataset.corpus))
        return predict(predictor, dataset, *others)

    renames = ["--set", "input.rename={PER: LOC, ORG: LOC}"]
    whole = run("predict", model, samples / name, *renames, "--to", "jsonl").stdout
    sizes, predict = [], QuestionPredictor.predict
    monkeypatch.setattr(streaming, "BATCH_BYTES", 128)
    monkeypatch.setattr(QuestionPredictor, "predict", counting)
    assert run("predict", model, samples / name, *renames, "--to", "jsonl").stdout == whole
    assert max(sizes) <= 4 < sum(sizes)


@pytest.mark.parametrize("crowd", ["ann.conll", "spans.jsonl"])
@pytest.mark.parametrize("first", range(3))
def test_batches_of_other_shapes_are_labelled_too(run, samples, write, monkeypatch, crowd, first):
    model = write("model", "")
    run("train", samples / crowd, "--method", "mv", "-o", model)
    shapes = [
        {"text": "in Paris"},
        {"text": "in Paris", "annotator": "e", "spans": [[3, 8, "LOC"]]},
        {"tokens": ["in", "Paris"], "annotator": "e", "labels": ["O", "B-LOC"]},
    ]
    lines = [{"item": at, **shapes[(first + at // 4) % 3]} for at in range(12)]
    monkeypatch.setattr(streaming, "BATCH_BYTES", 64)
    output = run("predict", model, write("new.jsonl", lines), "--trust", "e").stdout
    found = [json.loads(line) for line in output.splitlines()]
    marked = [each.get("labels") or [span["start"] for span in each["spans"]] for each in found]
    assert marked in ([["O", "B-LOC"]] * 12, [[3]] * 12)


def test_the_output_keeps_the_training_scheme(run, write, tmp_path):
    crowd = write(
        "crowd.conll", "to O O\nNew B-LOC B-LOC\nYork E-LOC E-LOC\n\nOslo S-LOC S-LOC\n\n" * 5
    )
    run("train", crowd, "--method", "mv", "-o", tmp_path / "model")
    output = run(
        "predict", tmp_path / "model", write("new.conll", "to\nNew\nYork\n\nOslo\n")
    ).stdout
    tags = [line.split("\t")[1] for line in output.splitlines() if "\t" in line]
    assert tags == ["O", "B-LOC", "E-LOC", "S-LOC"]


def test_tokens_that_nobody_saw_teach_nothing(run, write, tmp_path):
    crowd = write("crowd.conll", "in O\nOslo B-LOC\n\n" * 4 + "in ?\nOslo ?\n\n" * 40)
    run("train", crowd, "--method", "mv", "-o", tmp_path / "model")
    (row,) = rows(run("predict", tmp_path / "model", write("new.txt", "in Oslo\n")))
    assert row["labels"] == ["O", "B-LOC"]


def test_a_model_without_text_still_weighs_votes(run, write, samples, tmp_path):
    assert "cannot read" in run("train", samples / "votes.csv", "-o", tmp_path / "model").stderr
    votes = "item,annotator,label\nn,annotator1,negative\nn,annotator6,positive\n"
    (row,) = rows(run("predict", tmp_path / "model", write("new.csv", votes)))
    assert row["label"] == "negative"


@pytest.mark.parametrize("content", ["", "in O O\ntime O O\n", "in ? ?\n"])
def test_nothing_to_learn_from_is_an_error(run, write, tmp_path, content):
    run("train", write("crowd.conll", content), "-o", tmp_path / "model", code=1)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("model", [TAGGER, CLASSIFIER, CHOOSER, NESTED], ids=lambda path: path.stem)
def test_no_input_gives_no_output(run, model):
    assert run("predict", model, "-", stdin="").stdout == ""


@pytest.mark.parametrize("batch_bytes", [64, streaming.BATCH_BYTES])
def test_names_that_match_nothing_are_told(run, write, monkeypatch, tmp_path, batch_bytes):
    votes = [{"item": at, "annotator": f"ann{at}", "label": "dry", "x": 1} for at in range(12)]
    monkeypatch.setattr(streaming, "BATCH_BYTES", batch_bytes)
    command = ("predict", CLASSIFIER, write("new.jsonl", votes))
    flags = "--exclude zz --trust yy --set input.aliases.ww=ann1 --keep-columns vv,x"
    flags += " --set input.rename.uu=dry --set input.rename.dry=dry"
    notes = run(*command, *flags.split(), "--exclude", "ann11", "--trust", "ann0").stderr
    assert notes.count("no label in the input is called") == notes.count("called 'uu'") == 1
    for told in ("--exclude 'zz'", "--trust 'yy'", "input.aliases 'ww'", "no input has 'vv'"):
        assert told in notes
    assert notes.count("matches no") == 3
    assert notes.count("no input has") == 1
    run(*command, "--trust", "Ann3", "--strict", "-o", tmp_path / "out.jsonl", code=2)
    assert not (tmp_path / "out.jsonl").exists()


def test_an_idle_rename_is_told(run, write):
    new = write("new.jsonl", [{"item": 1, "annotator": "a", "label": "dry"}])
    assert "called 'zz'" in run("predict", CLASSIFIER, new, "--set", "input.rename.zz=dry").stderr
