"""The answers to Amazon's crowd-form widgets, which Mechanical Turk and SageMaker share."""

from collections.abc import Mapping, Sequence
from typing import Any

from crowdtk.data import records
from crowdtk.errors import Source
from crowdtk.tasks import CHOICES, RATINGS, SPANS, Task
from crowdtk.tools.export import Submission
from crowdtk.tools.export.controls import Control, ControlOrder, priority_of
from crowdtk.tools.export.fields import label_names, split_choices
from crowdtk.tools.export.responses import Marked

BUTTONS = "on"  # the question that loose buttons make up, and the value of one that has none

Form = dict[str, Any]  # what one worker entered, by the widget's name


def join_buttons(submissions: Sequence[Submission], if_exclusive: bool = False) -> None:
    """Make one question of buttons that each have a name of their own, as in a radio group."""
    forms = _forms(submissions)
    names = {name: None for form in forms for name, each in form.items() if _is_switches(each)}
    options = {name: {key for form in forms for key in _switches(form, name)} for name in names}
    loose = {name: min(each) for name, each in options.items() if len(each) == 1}
    has_values = len({*loose.values()} - {BUTTONS}) == len(loose)
    labels = {name: value if has_values else name for name, value in loose.items()}
    joined = [
        {labels[name]: on for name in loose for on in _switches(form, name).values()}
        for form in forms
    ]
    if len(loose) < 2 or (if_exclusive and any(sum(each.values()) > 1 for each in joined)):
        return
    for form, buttons in zip(forms, joined, strict=True):
        for name in loose:
            form.pop(name, None)
        form[BUTTONS] = buttons


def controls(submissions: Sequence[Submission], separator: str | None = None) -> list[Control]:
    """One for each widget. `separator` stands between several choices in plain text."""
    join_buttons(submissions)
    forms = _forms(submissions)

    def control(name: str) -> Control:
        given = [form[name] for form in forms if form.get(name) not in (None, "", {})]
        options = {option for form in forms for option in _switches(form, name)}

        def value(answer: object, source: Source) -> list[str] | Marked:
            if options == {BUTTONS} and isinstance(answer, dict):
                return [name] if answer.get(BUTTONS) else []
            return _value(answer, separator, source)

        priority = priority_of(name, given) if given else ControlOrder.UNLIKELY
        if 2 * len(given) < len(forms):  # an optional field, or one that follows up on another
            priority = max(priority, ControlOrder.SIDE)
        return Control(name, value, priority, CHOICES if len(options) == 1 else _task(given))

    return [control(name) for name in {name: None for form in forms for name in form}]


def _forms(submissions: Sequence[Submission]) -> list[Form]:
    return [each.answers for each in submissions if isinstance(each.answers, dict)]


def _task(given: Sequence[object]) -> Task | None:
    if given and all(type(each) in (int, float) for each in given):  # a slider
        return RATINGS
    widgets = [each for each in given if isinstance(each, dict) and not _is_switches(each)]
    if any("entities" in each for each in widgets):
        return SPANS
    return CHOICES if any(each.get("labels") == [] for each in widgets) else None


def _is_switches(answer: object) -> bool:
    return isinstance(answer, dict) and all(isinstance(each, bool) for each in answer.values())


def _switches(form: Form, name: str) -> Mapping[str, bool]:
    return form[name] if _is_switches(form.get(name)) else {}


def _value(answer: object, separator: str | None, source: Source) -> list[str] | Marked:
    if isinstance(answer, dict):
        if _is_switches(answer):
            return label_names([option for option, on in answer.items() if on], source)
        if "entities" in answer:
            return _marked(answer["entities"] or [], source)
        if "label" in answer or "labels" in answer:
            return label_names(answer.get("label", answer.get("labels")), source)
    if isinstance(answer, str):
        return [] if answer == "{}" else split_choices(answer, separator)  # {} is a blank field
    return label_names(answer, source)


def _marked(entities: object, source: Source) -> Marked:
    spans = []
    for each in records.expect(entities, list, "'entities'", source):
        entity = records.expect(each, dict, "an entity", source)
        triple = [entity.get(key) for key in ("startOffset", "endOffset", "label")]
        spans.append(records.span(triple, source))
    return Marked(spans, utf16=True)
