"""Models that releases wrote, each with what it predicted then. Never change or delete one.

`python -m tests.store.released` records the newest format's schema, and any model that it lacks.
"""

import json
from pathlib import Path

from crowdtk.cli.program import program
from crowdtk.models.schema import OneOf, Option, Record
from crowdtk.store.container import FORMAT
from crowdtk.store.format3 import MODEL, question_schema
from crowdtk.tasks import TASKS

FOLDER = Path(__file__).parent / "version1"
NEWEST = FOLDER.with_name(f"version{FORMAT}")
SAMPLES = Path(__file__).parents[2] / "data_samples"

_SMALL = "--set auto.sequences.min_count=5 --trust expert"
# The part of a name before the hyphen says which NAME.new.jsonl the model is to label.
CASES = {
    "names-auto": f"{{samples}}/ann.conll {_SMALL} --group twins=annotator4,annotator5",
    "names-paper": "{samples}/ann.conll --config sembler-paper --set sembler.min_count=5",
    "tokens-mv": "{first}/tokens.jsonl --method mv",
    "tags-auto": "{first}/tags.jsonl",
    "spans-auto": "{first}/spans.jsonl",
    "choices-ir": "{first}/choices.jsonl --method ir",
    "votes-auto": "{samples}/votes.csv {samples}/items.jsonl {samples}/words.jsonl --trust expert",
    "votes-checked": "{samples}/votes.csv --trust annotator1 --group twins=annotator4,annotator5",
    "ratings-auto": "{samples}/ratings.csv --task ratings",
    "questions-auto": "{newest}/questions.jsonl",
}


def new_input(model):
    name = f"{model.name.split('-')[0]}.new.jsonl"
    return model.with_name(name) if model.with_name(name).exists() else FOLDER / name


def expected_output(model):
    return model.with_name(f"{model.name.split('.')[0]}.expected.jsonl")


def schema():
    tasks = (task for task in TASKS.values() if task.has("training"))
    return outline(MODEL) | {
        "questions": {task.name: outline(question_schema(task)) for task in tasks}
    }


def outline(field):
    """The names, types and shapes of a schema, as plain data."""
    if isinstance(field, Record | OneOf):
        parts = field.fields if isinstance(field, Record) else field.kinds
        return {name: outline(each) for name, each in parts.items()}
    if isinstance(field, Option):
        return " | ".join(field.options)
    name, shape = type(field).__name__, getattr(field, "shape", None)
    name += f" [{shape}]" if shape else ""
    return name if getattr(field, "field", None) is None else {name: outline(field.field)}


def record():
    (NEWEST / "schema.json").write_text(json.dumps(schema(), indent=1) + "\n")
    for name, words in CASES.items():
        if not (model := NEWEST / f"{name}.model.gz").exists():
            folders = {"samples": SAMPLES, "first": FOLDER, "newest": NEWEST}
            train = ["train", *(word.format(**folders) for word in words.split()), "-o", model]
            for each in (train, ["predict", model, new_input(model), "-o", expected_output(model)]):
                program(list(map(str, each)), standalone_mode=False)


if __name__ == "__main__":
    record()
