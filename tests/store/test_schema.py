from dataclasses import dataclass, fields, is_dataclass

import numpy as np
import pytest
from scipy.sparse import csr_array

from crowdtk.models import schema
from crowdtk.models.schema import InconsistentError, Place, Record, UnknownPartError
from crowdtk.store.container import read_container, write_container
from crowdtk.store.format3 import MODEL, question_schema
from crowdtk.tasks import TASKS
from crowdtk.tasks.ratings.data import GradeSet


@dataclass
class Parts:
    names: tuple
    weights: np.ndarray
    flags: np.ndarray
    ids: np.ndarray
    counts: csr_array
    rate: float


PARTS = Record(
    Parts,
    names=schema.Names("names"),
    weights=schema.FloatArray("names, 2 * labels + 1"),
    flags=schema.BoolArray("flags"),
    ids=schema.OrNone(schema.IntArray("flags", below="names")),
    counts=schema.SparseArray("names, labels", least=0),
    rate=schema.Number(0, 1),
)
EXAMPLE = Parts(
    ("\n", "北", "\ud800"),
    np.arange(15, dtype=">f4").reshape(5, 3).T,
    np.array([True]),
    np.array([2], np.int16),
    csr_array([[0, 1.5], [0, 0], [2, 0]]),
    np.float32(0.5),
)


def records(field):
    """Every record at or below a field."""
    if isinstance(field, Record):
        yield field
    own = vars(field)
    below = [*own.get("fields", {}).values(), *own.get("kinds", {}).values(), own.get("field")]
    for each in filter(None, below):
        yield from records(each)


def test_values_survive_whatever_their_memory_layout(tmp_path):
    write_container(PARTS.dump(EXAMPLE), tmp_path / "file")
    again = PARTS.load(read_container(tmp_path / "file")[1], Place("parts", {"labels": 2}))
    np.testing.assert_array_equal(again.weights, EXAMPLE.weights)
    assert again.weights.dtype == np.float32
    assert (again.flags.tolist(), again.ids.tolist()) == ([True], [2])
    assert again.counts.toarray().tolist() == [[0, 1.5], [0, 0], [2, 0]]
    assert (again.names, again.rate) == (EXAMPLE.names, 0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"names": ["a", "b"]}, "weights is not of shape"),
        ({"names": ["a", "b", 1]}, "names is no list of strings"),
        ({"weights": np.zeros(3)}, "weights is not of shape"),
        ({"weights": np.zeros((3, 5), int)}, "wrong type of number"),
        ({"weights": np.full((3, 5), np.inf)}, "NaN or infinity"),
        ({"ids": np.array([3])}, "no index into names"),
        ({"ids": np.array([-1])}, "no index into names"),
        ({"ids": np.array([0, 0])}, "ids is not of shape"),
        ({"rate": 1.5}, "rate is out of range"),
        ({"rate": float("nan")}, "rate is out of range"),
        ({"rate": "0.5"}, "rate is no float"),
        ({"counts": PARTS.dump(EXAMPLE)["counts"] | {"indices": np.array([9, 0])}}, "no sparse"),
        ({"counts": PARTS.dump(EXAMPLE)["counts"] | {"data": -np.ones(2)}}, "out of range"),
        ({"novelty": 1}, "the field parts.novelty"),
    ],
)
def test_a_value_that_breaks_the_schema_is_named(change, message):
    with pytest.raises((InconsistentError, UnknownPartError), match=message):
        PARTS.load(PARTS.dump(EXAMPLE) | change, Place("parts", {"labels": 2}))


def test_the_schema_leaves_no_field_of_a_stored_class_behind():
    schemas = [MODEL, *(question_schema(task) for task in TASKS.values() if task.has("training"))]
    stored = [each for schema in schemas for each in records(schema) if is_dataclass(each.build)]
    assert len(stored) > 10
    for record in stored:
        declared = {each.name for each in fields(record.build) if each.init}
        assert set(record.fields) == declared or record.build is GradeSet  # which has no tags
