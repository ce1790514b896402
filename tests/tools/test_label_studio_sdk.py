"""Label Studio's own SDK, offline, judges what we write and writes what we read."""

import json
import re

import pytest

from crowdtk.tools.requests import write_tasks

pytest.importorskip("label_studio_sdk", reason="needs the label-studio extra")

from label_studio_sdk.converter import Converter
from label_studio_sdk.label_interface import LabelInterface
from label_studio_sdk.label_interface.objects import TaskValue


def config(control, labels, name="label", more=""):
    options = "".join(f'<{control[:-1]} value="{label}"/>' for label in labels)
    text = '<Text name="text" value="$text"/>'
    return f'<View>{text}<{control} name="{name}" toName="text" {more}>{options}</{control}></View>'


ENTITIES = config("Labels", ["PER", "LOC", "ORG"])
SENTIMENTS = ["positive", "negative", "neutral"]


def faults(tasks, labelling_config):
    interface = LabelInterface(labelling_config)
    interface.validate()
    judged = [each for task in tasks for each in task.get("predictions", task.get("annotations"))]
    assert any(each["result"] for each in judged)
    for task in tasks:
        # The SDK's model has only users' numbers. The server also takes an address, or nobody.
        for annotation in task.get("annotations", ()):
            annotation["completed_by"] = 1
        TaskValue(**task)
        assert interface.validate_task({"data": task["data"]})
    return [fault for each in judged for fault in interface.validate_prediction(each, True)]


@pytest.mark.parametrize("command", [["convert"], ["aggregate", "--method", "ir"]])
@pytest.mark.parametrize(
    ("name", "labelling_config"),
    [
        ("exports/label-studio.json", ENTITIES),
        ("ann.conll", ENTITIES),
        ("exports/mturk.csv", config("Choices", SENTIMENTS)),
        ("exports/label-studio.csv", config("Choices", SENTIMENTS, "sentiment")),
    ],
)
def test_it_accepts_what_we_write(run, samples, command, name, labelling_config):
    tasks = json.loads(run(*command, samples / name, "--to", "label-studio").stdout)
    assert faults(tasks, labelling_config) == []
    assert faults(tasks, config("Labels", ["other"]))


def test_it_accepts_several_choices(run, write):
    answer = {"item": "1", "annotator": "ann", "text": "Hi", "label": ["x", "y"]}
    tasks = json.loads(run("convert", write("a.jsonl", [answer]), "--to", "label-studio").stdout)
    assert faults(tasks, config("Choices", "xy", more='choice="multiple"')) == []


@pytest.mark.parametrize(
    ("name", "control", "requests"),
    [
        ("ann.conll", "Labels", [{"item": "s1"}, {"phrase": "New York", "guess": "LOC"}]),
        (
            "exports/mturk.csv",
            "Choices",
            [{"item": "HIT1", "guess": "neutral"}, {"proportion": "neutral", "guess": 0.3}],
        ),
    ],
)
def test_it_accepts_tasks_under_the_manuals_config(
    load, samples, tmp_path, name, control, requests
):
    manual = (samples.parent / "docs" / "tools.md").read_text()
    labelling_config = re.search(r"```xml\n(.*?)```", manual, re.DOTALL)[1]
    path = tmp_path / "tasks.json"
    write_tasks(requests, load(samples / name).dataset, path, "label-studio")
    assert faults(json.loads(path.read_text()), labelling_config.replace("Choices", control)) == []


@pytest.mark.parametrize("layout", ["JSON_MIN", "CSV", "TSV"])
def test_we_read_what_it_converts(load, exports, tmp_path, layout):
    full = exports / "label-studio.json"
    Converter(ENTITIES, str(tmp_path)).convert(str(full), str(tmp_path), layout, is_dir=False)
    (converted,) = tmp_path.glob("result.*")
    assert load(converted, strict=True).votes == load(full).votes
