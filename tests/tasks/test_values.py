"""The part `values`: every task's answers go through records, columns and the join unchanged."""

import random
from dataclasses import dataclass

import numpy as np
import pytest

import crowdtk
from crowdtk.data.answers import Value
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.data.table_columns import NameColumn
from crowdtk.reading.inspection import as_text
from crowdtk.reading.join.rereading import Readings
from crowdtk.reading.read import read, read_labelling, read_questions
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import Records
from crowdtk.tasks import TASKS, Task
from crowdtk.tasks.classes.data import ClassDataset
from crowdtk.tasks.interface.values import Values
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


DUELS = Task("duels", "the winner of a pair", {})


@dataclass(frozen=True)
class Duel(Value):
    task = DUELS
    is_given = is_plain = True
    names: tuple

    def said(self):
        return dict(zip(("left", "right", "winner"), self.names, strict=True))

    def labels(self):
        return self.names

    content = labels

    def subject(self):
        return repr(sorted(self.names[:2]))


class DuelValues(Values):
    """A task with columns of its own. Its data set has each duel spelled out as a class."""

    task = DUELS
    fields = ("winner", "left", "right", "model_a", "model_b")
    columns = (("left", "right", "winner"), ("model_a", "model_b", "winner"))
    needs_ids, is_ordered = False, True
    labelling = label_counts = preview = None

    def parse(self, record, parsing):
        for own in self.columns:
            if all(record.get(field) for field in own):
                return Duel(tuple(record[field] for field in own))
        return None

    def dataset(self, joined, corpus):
        rows, share = joined.counted()
        duels = ([joined.labels[each] for each in joined.table.labels_of(row)] for row in rows)
        label, names = NameColumn.of(list(map("".join, duels)))
        votes = Votes(joined.item[rows], joined.annotator[rows], label, share)
        layer = Evidence(LabelSet(tuple(names)), tuple(joined.annotators), votes)
        return ClassDataset(corpus, (layer,)), rows


@pytest.fixture
def duels(monkeypatch):
    monkeypatch.setitem(vars(DUELS), "values", DuelValues())
    monkeypatch.setitem(TASKS, "duels", DUELS)

    def dataset(*paths):
        found = read(paths, InputSettings(task="duels")).dataset
        return [(x.item, x.annotator, x.value.name) for x in found.answers()], found.evidence.votes

    return dataset


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", "Left,Right,Winner\na,b,b\na,b,a\n"),
        ("d.tsv", "model_a\tmodel_b\twinner\na\tb\tb\na\tb\ta\n"),
        ("d.jsonl", [{"left": "a", "right": "b", "winner": each} for each in "ba"]),
    ],
)
def test_a_task_may_declare_columns_and_do_without_ids(duels, write, name, content):
    answers, _ = duels(write(name, content))
    assert answers == [("1", "anonymous-1", "abb"), ("2", "anonymous-1", "aba")]


def test_answers_on_other_subjects_neither_repeat_nor_replace(duels, write):
    header = "question_id,judge,left,right,winner\n"
    first = write("1.csv", header + "q,ann,a,b,a\nq,ann,b,a,b\nq,ann,a,c,a\nq,ann,b,c,b\n")
    answers, votes = duels(first, write("2.csv", header + "q,ann,c,b,c\n"))
    shares = {name: share for (*_, name), share in zip(answers, votes.share, strict=True)}
    assert shares == {"aba": 0.5, "bab": 0.5, "aca": 1, "cbc": 1}
    assert {each[:2] for each in answers} == {("q", "ann")}
