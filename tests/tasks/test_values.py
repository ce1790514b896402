"""The part `values`: every task's answers go through records, columns and the join unchanged."""

import random

import numpy as np

import crowdtk
from crowdtk.reading.inspection import as_text
from crowdtk.reading.join.rereading import Readings
from crowdtk.reading.read import read, read_labelling, read_questions
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import Records
from tests.tasks.samples import SAMPLES, each_task


def crowd(task):
    return read(SAMPLES[task.name].crowd, InputSettings(task=task.name))


def records(dataset):
    shown = ("item", "annotator", "text", "tokens")
    return [{key: getattr(x, key) for key in shown} | x.value.said() for x in dataset.answers()]


def from_records(task, rows, fields=()):
    return read_questions([Records("<records>", rows)], task=task, fields=fields)[0].dataset


def said(dataset):
    return sorted((x.item, x.annotator, x.value.content()) for x in dataset.answers())


@each_task("values")
def test_answers_come_back_from_their_records_in_any_order(task):
    dataset = crowd(task).dataset
    rows = records(dataset)
    random.Random(0).shuffle(rows)
    again = from_records(task, rows)
    assert (again.task, said(again)) == (task, said(dataset))


@each_task("values")
def test_a_data_set_is_read_again_as_it_was(task):
    reading = crowd(task)
    again = read([Readings("<again>", [reading])], InputSettings(task=task.name)).dataset
    assert again.label_names == reading.dataset.label_names
    assert list(again.answers()) == list(reading.dataset.answers())


@each_task("values")
def test_repeats_are_all_kept_and_each_has_its_own_fields(task):
    rows = records(crowd(task).dataset)
    first, other = next(
        (a, b)
        for a in rows
        for b in rows
        if a["item"] == b["item"] and a | {"annotator": b["annotator"]} != b
    )
    rows.append(other | {"annotator": first["annotator"]})
    dataset = from_records(task, [row | {"row": at} for at, row in enumerate(rows)], ["row"])
    assert len(dataset.answered()[0]) == len(rows)
    for kept in (dataset, dataset.keep_answers(np.arange(len(rows)) % 3 > 0)):
        assert records(kept) == [rows[int(at)] for at in kept.fields["row"].cells()]


@each_task("values")
def test_gold_has_the_same_columns_as_answers(task):
    gold = read_labelling(SAMPLES[task.name].gold, InputSettings(task=task.name))
    assert gold.task is task
    assert list(zip(gold.ids, gold.values, strict=True)) == [
        (x.item, x.value) for x in gold.answers
    ]
    assert {each.task for each in gold.values if each} == {task}


@each_task("values")
def test_inspect_counts_labels_and_shows_answers(task):
    found = crowdtk.inspect(*SAMPLES[task.name].crowd, settings={"input.task": task.name})
    assert f"task        {task.name}" in as_text(found)
    dataset = crowd(task).dataset
    assert set(task.values.label_counts(dataset)) <= set(dataset.label_names)
    assert any(map(task.values.preview, dataset.answers()))
