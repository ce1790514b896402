"""What the saved model of every task owes its users."""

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
    result = run(*words, "-o", tmp_path / "model", code=0 if task.has("training") else 2)
    assert (tmp_path / "model").exists() != ("cannot be trained on" in result.stderr)
