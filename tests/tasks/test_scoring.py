"""What every task's part `scoring` must satisfy."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import crowdtk
from crowdtk.config import load_config
from crowdtk.metrics.glossary import shown_figures
from crowdtk.metrics.pairing import pair
from crowdtk.metrics.resampling import ratio
from crowdtk.metrics.score_tables import score_tables
from crowdtk.metrics.scores import score
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read, read_gold
from crowdtk.reading.settings import InputSettings
from tests.tasks.samples import SAMPLES, each_task


@cache
def voted(task):
    """The vote on the task's sample, and its gold."""
    sample, settings = SAMPLES[task.name], InputSettings(task=task.name)
    dataset = read(sample.crowd, settings).dataset
    consensus = aggregate(dataset, load_config(flags={"method": "mv"})).consensus
    return consensus.labelling(), read_gold(sample.gold, settings, [], dataset)


@each_task("scoring")
def test_the_terms_add_up_to_the_main_figure(task):
    tally = pair(*voted(task)).tally()
    assert tally.metric in task.scoring.main_metrics
    total = tally.metric.of(tally.terms().sum(axis=0))
    assert total == pytest.approx(tally.figures()[tally.metric.name])


@each_task("scoring")
def test_the_gold_itself_beats_the_vote(task):
    predicted, gold = voted(task)
    scores = score(gold, gold, against=predicted)
    lower_is_better = pair(gold, gold).tally().metric.lower_is_better
    assert scores[scores["metric"]] == pytest.approx(0 if lower_is_better else 1)
    assert (scores["against"]["difference"]["value"] < 0) == lower_is_better


@each_task("scoring")
def test_a_missing_prediction_counts_against_the_rest(task):
    _, gold = voted(task)
    pairs = pair(gold, gold)
    half = pair(replace(gold, answers=gold.answers[::2]), gold)
    whole, partial = (each.tally() for each in (pairs, half))
    gap = partial.figures()[whole.metric.name] - whole.figures()[whole.metric.name]
    assert gap > 0 if whole.metric.lower_is_better else gap < 0


@each_task("scoring")
def test_the_tables_show_each_figure_within_its_interval(task):
    scores = score(*voted(task), resamples=200)
    low, high = scores["intervals"][scores["metric"]]
    assert low <= scores[scores["metric"]] <= high
    text = score_tables(scores, task.scoring, "")
    assert all(metric.title in text for metric in shown_figures(scores))
    assert scores["metric"] in [metric.name for metric in shown_figures(scores)]


@each_task("scoring")
def test_an_audit_of_every_item_gives_the_score(task):
    if task.scoring.main_metrics[0].of is not ratio:
        pytest.skip("only a ratio can be audited")
    if task.simpler:
        pytest.skip("it is audited as the simpler task")
    sample, scores = SAMPLES[task.name], score(*voted(task))
    options = {"method": "mv", "settings": {"input.task": task.name}}
    found = crowdtk.audit_labels(*sample.crowd, gold=sample.gold, **options)[scores["metric"]]
    assert np.array([found["value"], *found["interval"]]) == pytest.approx(
        scores[scores["metric"]], abs=1e-5
    )
