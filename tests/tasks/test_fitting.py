"""What every method of every task owes its users."""

import pickle
import random

import numpy as np
import pytest

import crowdtk
from crowdtk.config import load_config
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import TASKS
from tests.tasks.samples import SAMPLES, each_task

every_method = pytest.mark.parametrize(
    ("task", "method"), [(task, name) for task in TASKS.values() for name in task.methods], ids=str
)


def dataset_of(task):
    settings = load_config(flags={"input.task": task.name}).section(InputSettings)
    return read(SAMPLES[task.name].crowd, settings).dataset


def consensus_of(dataset, **flags):
    return aggregate(dataset, load_config(flags=flags)).consensus


def said(answers):
    return {each.item: each.value.content() for each in answers}


@every_method
def test_each_item_gets_one_answer_with_a_confidence(task, method):
    dataset = dataset_of(task)
    consensus = consensus_of(dataset, method=method)
    assert [each.item for each in consensus.answers()] == list(dataset.result_ids)
    assert consensus.known[dataset.answered()[0] if dataset.is_by_item else slice(None)].all()
    assert ((consensus.confidence >= 0) & (consensus.confidence <= 1 + 1e-6)).all()
    assert consensus.confidence[consensus.known].mean() > 0.3


@every_method
def test_the_order_of_the_rows_changes_nothing(task, method):
    settings = {"input.task": task.name}
    records = list(crowdtk.read(*SAMPLES[task.name].crowd, settings=settings))
    shuffled = random.Random(0).sample(records, len(records))
    first, second = (
        {
            next(iter(each.values())): each
            for each in crowdtk.aggregate(given, method=method, settings=settings)
        }
        for given in (records, shuffled)
    )
    for item, record in first.items():
        assert second[item].get("label") == record.get("label")
        figure = "confidence" if "confidence" in record else "value"
        assert second[item][figure] == pytest.approx(record[figure], abs=5e-3)


@every_method
def test_an_expert_has_the_last_word(task, method):
    dataset = dataset_of(task)
    if not dataset.is_by_item:
        pytest.skip("no answer settles a result")
    item, annotator = dataset.answered()
    expert = annotator[0]
    once = np.bincount(item[annotator == expert], minlength=len(dataset.corpus))[item] == 1
    own = said(dataset.keep_answers((annotator == expert) & once).answers())
    consensus = consensus_of(dataset, method=method, trust=[dataset.annotators[expert]])
    found = said(consensus.answers())
    assert own
    assert {item: found[item] for item in own} == own


@each_task("fitting")
def test_some_items_can_be_taken_from_a_data_set_and_its_consensus(task):
    dataset = dataset_of(task)
    consensus = consensus_of(dataset, method="mv")
    for whole, every in ((dataset, dataset.corpus.ids), (consensus, dataset.result_ids)):
        items = np.arange(1, len(every), 3)
        ids = {every[item] for item in items}
        assert list(whole.take(items).answers()) == [a for a in whole.answers() if a.item in ids]


@each_task("fitting")
def test_some_answers_can_be_kept(task):
    dataset = dataset_of(task)
    keep = dataset.answered()[1] % 2 == 0
    kept = [answer for answer, stays in zip(dataset.answers(), keep, strict=True) if stays]
    assert list(dataset.keep_answers(keep).answers()) == kept


@each_task("fitting")
def test_a_task_keeps_its_identity_in_another_process(task):
    assert pickle.loads(pickle.dumps(task)) is task
