"""The questions that a project's schemes ask.

potato saves each input of its form as a name and a value, without the scheme's type. The answer is
the name where the input is a button, and otherwise the value, as in a grid or a slider.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from crowdtk.reading.join.collector import Collector
from crowdtk.tasks import CLASSES, RATINGS, Task
from crowdtk.text.times import duration
from crowdtk.tools.export import Submission
from crowdtk.tools.export.controls import Control, ControlOrder, priority_of
from crowdtk.tools.export.fields import label_names
from crowdtk.tools.potato.files import Page

_VALUE_INPUTS = ("slider", "number", "select-one", "text_box")  # whose name says nothing
_TICK = re.compile(r"true|on|.*:::.*", re.IGNORECASE)
_KEY_BINDING = re.compile(r"\d(,0)?")  # older versions save a button's key as its value
_SCALE_POINT = re.compile(r"(scale_)?[1-9]\d*")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


def answered(pages: Sequence[Page], collector: Collector) -> tuple[list[Submission], list[Control]]:
    """Each page's submission, with its labels under the questions that they answer, and those."""
    by_scheme: dict[str, list[dict[str, str]]] = defaultdict(list)
    for page in pages:
        for scheme, inputs in page.inputs.items():
            by_scheme[scheme] += [inputs] if inputs else []
    buttons = {scheme for scheme, own in by_scheme.items() if _are_buttons(own)}
    single = {each for each in buttons if _takes_one(each, pages, collector.stated_task(each))}
    submissions, given, ungraded = [], defaultdict(list), set()
    for page in pages:
        answers: dict[str, Any] = defaultdict(list, page.spans)
        for scheme, inputs in page.inputs.items():
            for name, value in inputs.items():
                question, label, is_grade = _answer(scheme, name, value, scheme in buttons)
                answers[question].append(label)
                given[question].append(label)
                ungraded |= set() if is_grade else {question}
        submissions.append(replace(page.submission, answers=answers))
        for scheme in sorted(single & answers.keys()):
            answers[scheme], repeats = _settled(scheme, answers[scheme], page, collector)
            submissions += repeats
    controls = [
        Control(
            name,
            label_names,
            ControlOrder.UNLIKELY if name.endswith(".free_response") else priority_of(name, labels),
            None if name in ungraded else RATINGS,
        )
        for name, labels in given.items()
    ]
    return submissions, controls


def _are_buttons(pages: Sequence[Mapping[str, str]]) -> bool:
    """Whether each input always has the one value that says it was clicked."""
    pairs = {(name, value) for each in pages for name, value in each.items()}
    pairs = {(name, value) for name, value in pairs if name != "free_response"}
    values = [value for name, value in pairs if value != name and not _TICK.fullmatch(value)]
    names = {name for name, _ in pairs}
    is_grid = (
        len(names) > 1 and len(values) == len(pairs) and all(names <= each.keys() for each in pages)
    )
    return len(pairs) == len(names) and all(map(_KEY_BINDING.fullmatch, values)) and not is_grid


def _takes_one(scheme: str, pages: Sequence[Page], task: Task | None) -> bool:
    """Only a radio button's click records the value before it, and only a checkbox is unticked."""
    if task is not None:
        return task in (CLASSES, RATINGS)
    clicks = [each for page in pages for each in page.clicks if each.get("schema_name") == scheme]
    if any(each.get("action") == "deselect" for each in clicks):
        return False
    names = (name for page in pages for name in page.inputs.get(scheme, ()))
    return any(each.get("old_value") for each in clicks) or all(map(_SCALE_POINT.fullmatch, names))


def _answer(scheme: str, name: str, value: str, is_button: bool) -> tuple[str, str, bool]:
    """The question that an input answers, the label, and whether that is a grade."""
    is_number = bool(_NUMBER.fullmatch(value))
    if scheme == "slider":  # version 1 names them the other way round
        return name, value, True
    if name in _VALUE_INPUTS:
        return scheme, value, name in ("slider", "number")
    if name == scheme and (is_number or not is_button):  # such as a visual analogue scale
        return scheme, value, is_number
    if name.startswith("scale_") and _SCALE_POINT.fullmatch(name):
        return scheme, name.removeprefix("scale_"), True
    if is_button and name != "free_response":
        return scheme, name, False
    return f"{scheme}.{name}", value, is_number and name != "free_response"


def _settled(
    scheme: str, labels: list[str], page: Page, collector: Collector
) -> tuple[list[str], list[Submission]]:
    """Before version 2.8, potato kept every radio button that was ever clicked.

    The last click stands. Without a record of the clicks, each label is one of repeated answers.
    """
    clicks = [
        each
        for each in page.clicks
        if each.get("schema_name") == scheme and each.get("label_name") in labels
    ]
    if not clicks:
        whole = replace(page.submission, is_partial=True)
        return labels[:1], [replace(whole, answers={scheme: [label]}) for label in labels[1:]]
    collector.account.skip("replaced", page.submission.source, len(labels) - 1)
    last = max(reversed(clicks), key=lambda each: duration(each.get("timestamp")) or 0)
    return [last["label_name"]], []
