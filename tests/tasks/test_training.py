"""What the saved model of every task owes its users."""

import json

import pytest

import crowdtk
from crowdtk.tasks import TASKS
from tests.tasks.samples import SAMPLES, each_task


@each_task("training")
def test_a_saved_model_labels_its_own_input_as_the_fit_did(task, tmp_path):
    crowd, settings = SAMPLES[task.name].crowd, {"input.task": task.name}
    model = crowdtk.train(*crowd, settings=settings)
    model.save(tmp_path / "model")
    predicted = crowdtk.load_model(tmp_path / "model").predict(*crowd, settings=settings)
    for fitted, again in zip(model.consensus, predicted, strict=True):
        assert again.keys() == fitted.keys()
        assert again["confidence"] == pytest.approx(fitted["confidence"], abs=1e-4)


@pytest.mark.parametrize("task", TASKS.values(), ids=str)
def test_a_task_trains_or_says_that_it_cannot(task, run, tmp_path):
    words = ["train", *SAMPLES[task.name].crowd, "--task", task, "--method", "mv"]
    can_train = (task.simpler or task).has("training")
    result = run(*words, "-o", tmp_path / "model", code=0 if can_train else 2)
    assert (tmp_path / "model").exists() != ("cannot be trained on" in result.stderr)


@each_task("training")
def test_a_test_files_gold_plays_no_part_in_its_predictions(task):
    sample, settings = SAMPLES[task.name], {"input.task": task.name}
    model = crowdtk.train(*sample.crowd, method="mv", settings=settings)
    inputs = [*(each for each in sample.crowd if each.name == "items.jsonl"), sample.gold]
    if inputs[1:]:  # beside another input, a file that is called gold is not read as votes
        inputs = [list(map(json.loads, each.read_text().splitlines())) for each in inputs]
    predicted = model.predict(*inputs, settings=settings)
    assert list(predicted) == list(model.predict(*inputs, ignore_votes=True, settings=settings))
    assert any("had no annotator" in note for note in predicted.notes)


def test_files_named_after_the_models_annotators_are_votes(run, write, tmp_path):
    files = [write(f"{who}.csv", "item,label\n1,yes\n2,no\n") for who in ("ann", "bo")]
    run("train", *files, "-o", tmp_path / "model")
    for name, flags, label in [
        ("ann", (), "no"),
        ("test", (), None),
        ("test", ("--annotator-from", "file"), "no"),
    ]:
        new = write(f"new/{name}.csv", "item,label\n3,no\n")
        assert json.loads(run("predict", tmp_path / "model", new, *flags).stdout)["label"] == label
