import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowdtk.cli.program import program
from crowdtk.errors import DataError
from crowdtk.store import container
from crowdtk.store.file import load_model, save_model
from tests.store.released import FOLDER

TAGGER = FOLDER / "tokens-mv.model"


def edited(path, change):
    """The file with its description changed, and a checksum that agrees."""
    first, description, rest = path.read_bytes().split(b"\n", 2)
    values = json.loads(description)
    change(values)
    body = b"\n".join([first, json.dumps(values).encode(), rest[:-32]])
    return body + hashlib.sha256(body).digest()


def places(value):
    """Every (container, key) in nested JSON, but only the first few of a long list."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 3)):
            if key not in ("settings", "profiles"):
                yield value, key
                yield from places(value[key])


@pytest.mark.parametrize("name", ["copy", "copy.gz"])
def test_saving_what_was_loaded_changes_nothing(tmp_path, name):
    save_model(load_model(TAGGER), tmp_path / "first")
    save_model(load_model(tmp_path / "first"), tmp_path / name)
    save_model(load_model(tmp_path / name), tmp_path / "last")
    assert (tmp_path / "last").read_bytes() == (tmp_path / "first").read_bytes()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: b"", "not a crowdtk model"),
        (lambda content: b"\x80\x04}q.", "not a crowdtk model"),
        (lambda content: b"lCRF" + content, "CRFsuite's format"),
        (lambda content: content[:16], "damaged or cut short"),
        (lambda content: content[:-1], "damaged or cut short"),
        (lambda content: content + b"\n", "damaged or cut short"),
        (lambda content: content.replace(b"\n", b"\r\n"), "damaged or cut short"),
        (lambda content: content.replace(b"LOC", b"LOK"), "damaged or cut short"),
        (lambda content: content.replace(b"model 1", b"model 4", 1), "format 4, newer"),
    ],
)
def test_a_damaged_or_newer_file_is_told(run, write, samples, spoil, message):
    path = write("spoiled.model", spoil(TAGGER.read_bytes()))
    result = run("predict", path, samples / "new.txt", code=1)
    assert result.stderr.startswith(f"{path}: ")
    assert message in result.stderr


def test_an_oversized_model_is_neither_read_nor_written(tmp_path, monkeypatch):
    model = load_model(TAGGER)
    monkeypatch.setattr(container, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(DataError, match="may hold"):
        load_model(TAGGER)
    with pytest.raises(DataError, match="may hold"):
        save_model(model, tmp_path / "large")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model["layers"][0].update(kind="os:system"), "does not know the kind"),
        (lambda model: model.update(novelty=1), "does not know the field"),
        (lambda model: model["labels"]["types"].append("PER"), "crf.weights is not"),
        (lambda model: model.update(annotators=["a"], profiles=[{}]), "confusions.annotator"),
        (lambda model: model.update(layers=[]), "do not suit its task"),
        (lambda model: model["layers"][0]["model"]["text"].update(templates=["?"]), "template"),
    ],
)
def test_parts_that_disagree_are_told(write, change, message):
    with pytest.raises(DataError, match=message):
        load_model(write("edited.model", edited(TAGGER, change)))


@pytest.mark.parametrize(("weight", "message"), [(np.nan, "NaN"), (1e9, "overflow")])
def test_impossible_weights_are_told(tmp_path, weight, message):
    model = load_model(TAGGER)
    (question,) = model.questions
    (layer,) = question.layers
    crf = replace(layer.text.crf, transitions=np.full_like(layer.text.crf.transitions, weight))
    layers = (replace(layer, text=replace(layer.text, crf=crf)),)
    save_model(replace(model, questions=(replace(question, layers=layers),)), tmp_path / "model")
    with pytest.raises(DataError, match=message):
        load_model(tmp_path / "model")


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    path=st.sampled_from(sorted(FOLDER.glob("*.model"))),
    migrated=st.booleans(),
    place=st.integers(0, 999),
    value=st.sampled_from([None, -1, 0, 1, 2**40, -1e300, 0.0, "", "<f4", [], [1], [0, 9], {}]),
)
def test_no_edit_to_the_description_gives_a_traceback(write, path, migrated, place, value):
    def change(model):
        every = list(places(model))
        container, key = every[place % len(every)]
        container[key] = value

    model = write("edited.model", path.read_bytes())
    if migrated:
        save_model(load_model(path), model)
    model.write_bytes(edited(model, change))
    new = FOLDER / f"{path.stem.split('-')[0]}.new.jsonl"
    result = CliRunner().invoke(program, ["predict", str(model), str(new)], catch_exceptions=False)
    assert result.exit_code in (0, 1)
    assert "NaN" not in result.stdout
