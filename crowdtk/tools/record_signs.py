"""The signs by which a single JSON record is told to be some tool's."""

from typing import Any

_LABEL_STUDIO_LISTS = ("annotations", "completions", "predictions")


def has_argilla_responses(record: dict[str, Any]) -> bool:
    firsts = (each[0] if isinstance(each, list) and each else each for each in record.values())
    return any(isinstance(first, dict) and "user_id" in first for first in firsts)


def has_only_its_text(span: dict[str, Any]) -> bool:
    begin, end = (str(span.get(key)).strip()[:18] for key in ("begin", "end"))
    is_whole = begin.isdecimal() and end.isdecimal()
    return is_whole and int(end) - int(begin) >= len(str(span.get("text")))


def is_label_studio_record(record: dict[str, Any]) -> bool:
    """A task, an annotation or a prediction. Other programs have a field called `data` too."""
    if "result" in record and (
        "completed_by" in record or {"task", "model_version"} <= record.keys()
    ):
        return True
    if not isinstance(record.get("data"), dict):
        return False
    lists = [record[key] for key in _LABEL_STUDIO_LISTS if isinstance(record.get(key), list)]
    entries = [each for own in lists for each in own if isinstance(each, dict)]
    if entries:
        return any("result" in each or "completed_by" in each for each in entries)
    others = (value for key, value in record.items() if key not in ("data", "meta"))
    return bool(lists) or not any(isinstance(each, list | dict) and each for each in others)


def is_doccano_record(record: dict[str, Any]) -> bool:
    has_text = isinstance(record.get("text", record.get("data")), str)
    has_file = "Comments" in record and isinstance(record.get("filename"), str)
    lists = ("label", "entities", "cats", "bbox", "segmentation")
    marks, triples = record.get("annotations"), record.get("labels")
    is_oldest = isinstance(marks, list) and bool(marks) and isinstance(marks[0], dict)
    return (has_text or has_file) and (
        any(isinstance(record.get(key), list) for key in lists)
        or (is_oldest and _is_doccano_mark(record["annotations"][0]))
        or (marks == [] and ("annotation_approver" in record or "meta" in record))
        or (isinstance(triples, list) and bool(triples) and isinstance(triples[0], list))
    )


def _is_doccano_mark(mark: dict[str, Any]) -> bool:
    return {"user", "label"} <= mark.keys() and (
        "start_offset" in mark or type(mark["label"]) is int
    )
