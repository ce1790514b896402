"""The migration from format 2, which release 0.2.0 wrote, to format 3.

In format 2 every question had the fields of all the tasks, and left most of them empty.
"""

from typing import Any

from crowdtk.models.schema import Place

_TAGGERS = ("tokens", "spans")
# For each kind of model, the fields that format 3 added, with the values that change nothing.
_ADDED: dict[str, dict[str, Any]] = {
    "ratings": {"grade_pull": 1.0, "grading": None, "shared_variance": 0.0},
    "sembler": {
        "annotators": {"moves": {"by_type": None}, "coverage": {"graded": False}},
        "decoder": {"calibration": {"reliance": 1.0}},
    },
}


def migrated(plain: Any) -> dict[str, Any]:
    place = Place("model", {})
    model: dict[str, Any] = place.expect(plain, dict)
    questions = place.at("questions").expect(model.get("questions"), list)
    return model | {"questions": [_question(each, place.at("questions")) for each in questions]}


def _question(plain: Any, place: Place) -> dict[str, Any]:
    task = place.expect(plain, dict).get("task")
    labels = place.at("labels").expect(plain.get("labels"), dict)
    unused = ["choices"] * (task != "choices") + ["words"] * (task not in _TAGGERS)
    of_labels = ["scheme", "covering"] if task == "ratings" else ["values"]
    layers = [_layer(each, place.at("layers")) for each in place.expect(plain.get("layers"), list)]
    own = _without(plain, unused) | ({"rulings": None} if task in _TAGGERS else {})
    return own | {"labels": _without(labels, of_labels), "layers": layers}


def _layer(plain: Any, place: Place) -> dict[str, Any]:
    added = _ADDED.get(place.expect(place.expect(plain, dict).get("kind"), str), {})
    return {**plain, "model": _extended(plain.get("model"), added, place)}


def _extended(record: Any, added: dict[str, Any], place: Place) -> dict[str, Any]:
    """A dict in `added` extends the record of that name, if there is one."""
    own = dict(place.expect(record, dict))
    for name, value in added.items():
        if not isinstance(value, dict):
            own[name] = value
        elif own.get(name) is not None:
            own[name] = _extended(own[name], value, place.at(name))
    return own


def _without(record: dict[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}
