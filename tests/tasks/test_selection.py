"""What every task's part `selection` promises."""

import crowdtk
from tests.tasks.samples import SAMPLES, each_task


@each_task("selection")
def test_a_batch_keeps_to_its_limits_and_has_the_best_first(task):
    select = {"available": ["new", "other"], "capacity": 3, "budget": 10, "costs": {"item": 2}}
    settings = {"input.task": task.name, "select": select, "select.ask": "items"}
    requests = crowdtk.active_select(*SAMPLES[task.name].crowd, settings=settings)
    gains, outlook = [each["gain"] for each in requests], requests.metrics()
    assert sorted(outlook["requests_by_annotator"].values()) == [2, 3]
    assert gains == sorted(gains, reverse=True)
    assert 0 < outlook["expected_gain"] < outlook["expected_errors"]


@each_task("selection")
def test_a_replay_that_buys_everything_ends_at_the_usual_consensus(task):
    crowd, gold = SAMPLES[task.name]
    settings = {"input.task": task.name}
    brief = settings | {"select.replay": {"steps": 2, "repeats": 1}}
    result = crowdtk.replay(*crowd, gold=gold, method="mv", settings=brief)
    metric, rows = result["metric"], result["rows"]
    usual = crowdtk.aggregate(*crowd, gold=gold, method="mv", settings=settings).scores[metric]
    assert [row["answers"] for row in rows[::3]] == [0, 0, 0]
    assert [row[metric] for row in rows[2::3]] == [round(usual, 6)] * 3
