"""Files for Label Studio's Import button: a consensus as predictions, a crowd as annotations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, BinaryIO

import orjson

from crowdtk.data.account import listed
from crowdtk.data.answers import Answer
from crowdtk.tasks import RATINGS, Task
from crowdtk.tasks.relations.answer import ATTRIBUTE, Graph
from crowdtk.tools.export.links import UNTYPED, with_parts_related
from crowdtk.tools.imports import labels_of, number_of, spans_of
from crowdtk.tools.label_studio.project import (
    GUESS_VERSION,
    MODEL_VERSION,
    NAME_KEY,
    NAMES_KEY,
    ControlTag,
    Project,
)
from crowdtk.tools.label_studio.results import (
    CHOICES,
    NUMBERS,
    PAIRWISE,
    PATH_SEPARATOR,
    SPANS,
    TAXONOMY,
)
from crowdtk.tools.prompts import Prompt
from crowdtk.tools.subjects import FIELD, Subject
from crowdtk.writing.output import Output
from crowdtk.writing.records import interleaved, kept_fields
from crowdtk.writing.settings import OutputSettings

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
_STARS = {str(number) for number in range(1, 11)}

Tagged = tuple[Answer, ControlTag]  # an answer, and the control that it belongs to


def write_questions(outputs: Sequence[Output], stream: BinaryIO, _: OutputSettings) -> None:
    write_array(_tasks(outputs), stream)


def write_array(tasks: Iterable[dict[str, Any]], stream: BinaryIO) -> None:
    stream.write(b"[")
    for position, task in enumerate(tasks):
        stream.write((b",\n" if position else b"\n") + orjson.dumps(task, str))
    stream.write(b"\n]\n")


def _tag_for(
    project: Project, question: str | None, task: Task, labels: Sequence[str]
) -> ControlTag:
    """The project's own control. Without one, numbers on a scale are a Rating or a Number."""
    tag = project.tag(question)
    if tag.kind is None and task is RATINGS and all(map(_NUMBER.fullmatch, labels)):
        return tag._replace(kind="rating" if _STARS.issuperset(labels) else "number")
    return tag


def by_item(outputs: Sequence[Output], project: Project) -> Iterator[tuple[str, list[Tagged]]]:
    tags = {
        each.question: _tag_for(project, each.question, each.task, each.labels) for each in outputs
    }
    for item, group in groupby(interleaved(outputs), lambda pair: pair[1].item):
        yield item, [(answer, tags[output.question]) for output, answer in group]


def _task_data(subject: Subject, answers: Sequence[Tagged], project: Project) -> dict[str, Any]:
    """An import is refused unless each task has every data key that the project's config uses."""
    first, tag = answers[0]
    original = project.original(subject.name, first.text, tag) if subject.kind == "item" else None
    texts = {tag.text_key: subject.shown(answer.text) for answer, tag in answers}
    return project.blank | (original["data"] if original else {}) | texts | {FIELD: str(subject)}


def _results(answers: Sequence[Tagged]) -> list[dict[str, Any]] | None:
    """One person's or the consensus's results on all controls; None where they say nothing."""
    found = [own for each in answers if (own := _own_results(*each)) is not None]
    for number, own in enumerate(found[1:], 2):
        for result in own:  # results that share an id are about one region
            for key in result.keys() & {"id", "from_id", "to_id"}:
                result[key] += f"-{number}"
    return [result for own in found for result in own] if found else None


def prediction(answers: Sequence[Tagged]) -> dict[str, Any] | None:
    """The score is that of the least certain question."""
    if (result := _results(answers)) is None:
        return None
    confidences = (each.confidence for each, _ in answers if each.confidence is not None)
    score = _score(min(confidences, default=None))
    return {"model_version": MODEL_VERSION, **score, "result": result}


def task_id(item: str, answers: Sequence[Tagged], project: Project) -> int | None:
    first, tag = answers[0]
    number = str((project.original(item, first.text, tag) or {}).get("id"))
    return int(number) if number.isdecimal() and _NUMBER.fullmatch(number) else None


def _own_results(answer: Answer, tag: ControlTag) -> list[dict[str, Any]] | None:
    control = {"from_name": tag.from_name, "to_name": tag.to_name}
    if spans_of(answer) is not None:
        return list(_span_results(answer, tag))
    labels = labels_of(answer)
    if not labels:
        return None if labels is None else []
    kind, value = _choice(labels, number_of(answer), tag.kind)
    result_type = "pairwise" if kind == PAIRWISE else kind
    return [{"id": "choice", **control, "type": result_type, "value": {kind: value}}]


def _span_results(answer: Answer, tag: ControlTag) -> Iterator[dict[str, Any]]:
    """An attribute is a choice on its span's region, under a control of the attribute's name."""
    (spans, links), text = with_parts_related(Graph.of(answer.value)), answer.text or ""

    def result(
        at: int, name: str, kind: str, labels: object, score: float | None
    ) -> dict[str, Any]:
        start, end, *_ = spans[at]
        value = {"start": start, "end": end, "text": text[start:end], kind: labels}
        control = {"from_name": name, "to_name": tag.to_name, "type": kind}
        return {"id": f"span{at + 1}", **control, "value": value, **_score(score)}

    kind = tag.on_spans.get(tag.from_name, SPANS)
    for at, (_, _, label, confidence) in enumerate(spans):
        stated = (SPANS, [label]) if kind == SPANS else _choice([label], None, kind)
        yield result(at, tag.from_name, *stated, confidence)
    for (ends, name), group in groupby(links, lambda link: link[:2]):
        own = list(group)
        if len(ends) == ATTRIBUTE:
            stated = _choice([each.value for each in own], None, tag.on_spans.get(name))
            yield result(ends[0], name, *stated, own[0].confidence)
        else:
            head, tail = (f"span{end + 1}" for end in ends)
            arrow = {"from_id": head, "to_id": tail, "type": "relation", "direction": "right"}
            yield arrow | {"labels": [name] * (name != UNTYPED), **_score(own[0].confidence)}


def _choice(labels: list[str], value: float | None, kind: str | None) -> tuple[str, object]:
    """A Number can hold a consensus between two grades, and a Rating only the nearest."""
    if kind == TAXONOMY:
        return kind, [label.split(PATH_SEPARATOR) for label in labels]
    if kind == PAIRWISE:
        return kind, labels[0]
    if kind in NUMBERS and _NUMBER.fullmatch(labels[0]):
        grade = orjson.loads(labels[0])
        return kind, value if kind == "number" and value not in (None, grade) else grade
    return CHOICES, labels


def _score(confidence: float | None) -> dict[str, float]:
    return {} if confidence is None else {"score": confidence}


def _tasks(outputs: Sequence[Output]) -> Iterator[dict[str, Any]]:
    first = outputs[0]
    project = Project.of(first.origin)
    users = {name: _user(name, project) for each in outputs for name in each.annotators}
    if strangers := [name for name, user in users.items() if user is None]:
        first.notes.append(
            f"Label Studio will credit the answers of {listed(strangers)} to whoever imports them; "
            "to credit its own users, give their e-mail addresses in input.aliases"
        )
    for item, answers in by_item(outputs, project):
        data = _task_data(Subject("item", item), answers, project)
        number = task_id(item, answers, project)
        task: dict[str, Any] = {} if number is None else {"id": number}
        task["data"] = data | {
            k: v for k, v in kept_fields(first, answers[0][0]).items() if not data.get(k)
        }
        meta: dict[str, Any] = dict(first.notice)
        if users:
            task["annotations"] = list(_annotations(answers, project))
            if names := {
                str(each["id"]): each[NAME_KEY] for each in task["annotations"] if "id" in each
            }:
                meta[NAMES_KEY] = names
        else:
            task["predictions"] = list(filter(None, [prediction(answers)]))
        yield task | ({"meta": meta} if meta else {})


def _annotations(answers: Sequence[Tagged], project: Project) -> Iterator[dict[str, Any]]:
    """The server keeps an `id` as `import_id`, by which a later export finds a stranger's name."""
    by_author: dict[tuple[str, bool, int], list[Tagged]] = {}
    times: Counter[tuple[str, bool, str | None]] = Counter()  # a repeat is another annotation
    for answer, tag in answers:
        author = answer.annotator or "", answer.gold
        times[key := (*author, answer.question)] += 1
        by_author.setdefault((*author, times[key]), []).append((answer, tag))
    for number, ((name, is_gold, _), own) in enumerate(by_author.items(), 1):
        if (result := _results(own)) is not None:
            user = _user(name, project)
            credit = {"id": number} if user is None else {"completed_by": user}
            yield {**credit, NAME_KEY: name, "result": result, "ground_truth": is_gold}


def _user(name: str, project: Project) -> object:
    """The server knows a user by an address, or by the number that its own export gave them."""
    return {"email": name} if _ADDRESS.fullmatch(name) else project.users.get(name)


def write_tasks(asked: Sequence[Prompt], stream: BinaryIO) -> None:
    """A task shows all of a project's controls, so the questions about one subject share it."""
    by_subject = defaultdict(list)
    for prompt in asked:
        by_subject[prompt.subject].append(prompt)
    write_array(map(_requested_task, by_subject.values()), stream)


def _requested_task(own: Sequence[Prompt]) -> dict[str, Any]:
    first = own[0]
    project = Project.of(first.dataset.origin)
    guesses = [
        (
            each.guess,
            _tag_for(project, each.dataset.question, each.dataset.task, each.options),
        )
        for each in own
    ]
    notes = first.notes() | {"options": [{"value": each} for each in first.options]}
    if own[1:]:
        notes["question"] = " ".join(each.wording for each in own)
        notes["guess"] = "; ".join(filter(None, (each.notes()["guess"] for each in own)))
        notes["ask"] = ", ".join({name: None for each in own for name in each.ask})
    data = _task_data(first.subject, guesses, project)
    # The project's own fields stay, but not what an earlier round wrote of this item.
    data |= {key: value for key, value in (first.kept() | notes).items() if not data.get(key)}
    data |= {key: notes[key] for key in ("guess", "gain", "ask")}
    result = _results(guesses)
    predictions = [] if result is None else [{"model_version": GUESS_VERSION, "result": result}]
    return {"data": data, "predictions": predictions}
