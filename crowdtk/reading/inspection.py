"""How the inputs were read, as plain data and as text."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np

from crowdtk.data.account import Account, Interpretation, listed
from crowdtk.data.dataset import Dataset
from crowdtk.errors import counted
from crowdtk.reading.join.assemble import Reading
from crowdtk.tasks import TASKS

SHOWN_ITEMS = 3
SHOWN_ANSWERS = 6  # of each of those items
SHOWN_NAMES = 20  # labels and annotators, in the text
_WIDTH = 80
_LISTS = ("wide_columns", "questions")


def inspected(readings: Sequence[Reading]) -> dict[str, Any]:
    account = readings[0].account
    return {
        "inputs": [_input(name, account) for name in account.files],
        "questions": [_question(each) for each in readings],
    }


def as_text(inspection: dict[str, Any]) -> str:
    """Inputs that were read alike are shown once."""
    alike: dict[str, list[str]] = {}
    for each in inspection["inputs"]:
        alike.setdefault("\n".join(_input_lines(each)), []).append(each["name"])
    blocks = [f"{_some(names, 4)}\n{lines}" for lines, names in alike.items()]
    blocks += ["\n".join(_question_lines(each)) for each in inspection["questions"]]
    return "\n\n".join(blocks) + "\n"


def in_brief(readings: Sequence[Reading]) -> str:
    """One line, by which to tell one reading of the inputs from another."""
    used, labels = readings[0].account.used, readings[0].dataset.label_names
    people = counted(used.get("annotators", 0), "annotator")
    said = [
        counted(used.get("items", 0), "item"),
        "anonymous votes" if used.get("anonymous_answers") else people,
        counted(len(readings), "question"),
        counted(used.get("answers", 0), "answer"),
    ]
    shown = f"; {counted(len(labels), 'label')}: {listed(labels, 5)}" if labels else ""
    return ", ".join(said) + shown


def _input(name: str, account: Account) -> dict[str, Any]:
    found = account.interpretations.get(name, Interpretation())
    columns: list[dict[str, str | None]] = [
        {"name": each, "role": role} for role, own in found.roles.items() for each in own
    ]
    columns += [
        {"name": each, "role": None, "reason": why or None} for each, why in found.unread.items()
    ]
    flags = [f"--from {account.files[name]}", *found.flags]
    return {
        "name": name,
        "format": account.files[name],
        "layout": found.layout,
        "columns": columns,
        "flags": " ".join(flags),
        "settings": {"input": _settings(flags)},
    }


def _settings(flags: Sequence[str]) -> dict[str, Any]:
    """Each flag sets the setting of its own name."""
    settings: dict[str, Any] = {}
    for flag in flags:
        first, *rest = shlex.split(flag)
        name, _, joined = first.removeprefix("--").partition("=")
        key, value = {"from": "format"}.get(name, name.replace("-", "_")), "".join(rest) or joined
        if key == "missing":
            settings.setdefault(key, []).append(value)
        else:
            settings[key] = value.split(",") if key in _LISTS else value
    return settings


def _question(reading: Reading) -> dict[str, Any]:
    dataset = reading.dataset
    item, annotator = dataset.answered()
    given = np.bincount(annotator, minlength=len(dataset.annotators)).tolist()
    by_annotator = dict(zip(dataset.annotators, given, strict=True))
    per_item = np.bincount(item, minlength=len(dataset.corpus))
    shown = np.sort(np.argsort(per_item == 0, kind="stable")[:SHOWN_ITEMS]).astype(np.int32)
    return {
        "question": dataset.question,
        "task": dataset.task.name,
        "items": len(dataset.corpus),
        "answers": len(item),
        "answers_per_item": [int(per_item.min()), int(per_item.max())] if len(per_item) else [0, 0],
        "annotators": {k: v for k, v in by_annotator.items() if k not in dataset.anonymous},
        "anonymous_answers": sum(by_annotator.get(name, 0) for name in dataset.anonymous),
        "labels": dataset.task.values.label_counts(dataset),
        "measurements": len(dataset.measurements),
        "gold_items": 0 if reading.gold is None else len(reading.gold.answers),
        "examples": list(_examples(dataset.take(shown))),
    }


def _examples(dataset: Dataset) -> Iterator[dict[str, Any]]:
    for item, group in groupby(dataset.answers(), key=lambda answer: answer.item):
        answers = list(group)
        text = answers[0].text or " ".join(answers[0].tokens or ()) or None
        said = [
            {
                "annotator": None if each.annotator in dataset.anonymous else each.annotator,
                "answer": dataset.task.values.preview(each),
            }
            for each in answers
            if each.annotator is not None
        ]
        yield {"item": item, "text": text, "answers": said}


def _input_lines(found: dict[str, Any]) -> Iterator[str]:
    yield f"  format      {found['format']}"
    if found["layout"]:
        yield f"  layout      {found['layout']}"
    for role, group in groupby(found["columns"], key=lambda column: column["role"]):
        own = list(group)
        if role is not None:
            yield f"  {role:<11} {listed((each['name'] for each in own), SHOWN_NAMES)}"
        for each in own if role is None else ():
            reason = f": {each['reason']}" if each["reason"] else ""
            yield f"  not read    {listed([each['name']])}{reason}"
    yield f"  as flags    {found['flags']}"
    import yaml

    pinned = yaml.safe_dump(
        found["settings"], default_flow_style=True, width=10**6, sort_keys=False, allow_unicode=True
    )
    yield f"  as YAML     {pinned.strip()[1:-1]}"


def _question_lines(found: dict[str, Any]) -> Iterator[str]:
    name = (
        "The data set" if found["question"] is None else f"Question {listed([found['question']])}"
    )
    values = TASKS[found["task"]].values
    least, most = found["answers_per_item"]
    each = f"{least:,}" if least == most else f"{least:,} to {most:,}"
    yield name
    yield f"  task        {found['task']}"
    yield f"  items       {found['items']:,}"
    yield f"  answers     {found['answers']:,}, or {each} per item"
    if found["annotators"]:
        yield f"  annotators  {_tallied(found['annotators'])}"
    if found["anonymous_answers"]:
        yield f"  anonymous   {counted(found['anonymous_answers'], 'answer')}"
    if found["labels"]:
        yield f"  labels      {_tallied(found['labels'], by_count=not values.is_declared)}"
    if found["measurements"]:
        yield f"  rules       {counted(found['measurements'], 'measurement')}"
    if found["gold_items"]:
        yield f"  gold        {counted(found['gold_items'], 'item')}"
    for example in found["examples"]:
        yield f"\n  item {_cut(example['item'])}" + (
            f": {_cut(example['text'])}" if example["text"] else ""
        )
        for answer in example["answers"][:SHOWN_ANSWERS]:
            said = answer["answer"]
            said = said if isinstance(said, str) else (" " if values.on_tokens else ", ").join(said)
            yield f"    {_cut(answer['annotator'] or 'anonymous')}: {_cut(said) or '(nothing)'}"
        if (more := len(example["answers"]) - SHOWN_ANSWERS) > 0:
            yield f"    and {more:,} more"


def _tallied(counts: dict[str, int], by_count: bool = True) -> str:
    pairs = Counter(counts).most_common() if by_count else list(counts.items())
    return _some([f"{_cut(name)} ({count:,})" for name, count in pairs], SHOWN_NAMES)


def _some(names: Sequence[str], most: int) -> str:
    return ", ".join(islice(names, most)) + (
        f" and {len(names) - most:,} more" * (len(names) > most)
    )


def _cut(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _WIDTH else f"{line[: _WIDTH - 3]}..."
