"""The migration from format 2, which release 0.2.0 wrote, to format 3.

In format 2 every question had the fields of all the tasks, and left most of them empty.
"""

from typing import Any

from crowdtk.models.schema import Place

_TAGGERS = ("tokens", "spans")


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
    return _without(plain, unused) | {"labels": _without(labels, of_labels)}


def _without(record: dict[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}
