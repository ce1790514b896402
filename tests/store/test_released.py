"""A released model opens, and predicts the same, in every later release."""

import json

import pytest

from crowdtk.store.file import load_model, save_model
from crowdtk.tasks import TASKS
from tests.store.released import FOLDER, NEWEST, expected_output, new_input, schema

MODELS = sorted(FOLDER.parent.glob("version*/*.model*"))


def rows(text, number=float):
    return [json.loads(line, parse_float=number) for line in text.splitlines()]


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_it_predicts_as_recorded_and_so_does_its_copy_in_the_newest_format(run, tmp_path, model):
    recorded = expected_output(model).read_text()
    expected = rows(recorded, lambda text: pytest.approx(float(text), abs=1e-5))
    save_model(load_model(model), tmp_path / "copy")
    for path in (model, tmp_path / "copy"):
        assert rows(run("predict", path, new_input(model)).stdout) == expected


def test_every_kind_of_model_is_recorded():
    questions = (each for path in MODELS for each in load_model(path).questions)
    recorded = {type(layer) for each in questions for layer in each.layers}
    layers = (task.training.schema["layers"] for task in TASKS.values() if task.has("training"))
    assert recorded == {kind.build for each in layers for kind in each.field.kinds.values()}


def test_the_schema_is_the_released_one():
    advice = "users' files have this schema; see 'Extending it' in docs/architecture.md"
    assert schema() == json.loads((NEWEST / "schema.json").read_text()), advice
