"""What the simulator of every task owes its users."""

import crowdtk
from tests.tasks.samples import SAMPLES, each_task


def simulated(task, **settings):
    settings = {"input.task": task.name, "annotators": 4, **settings}
    return crowdtk.simulate_crowd(SAMPLES[task.name].gold, settings=settings)


@each_task("simulator")
def test_a_crowd_is_repeatable_and_says_that_it_is_simulated(task):
    records = list(simulated(task))
    assert records == list(simulated(task))
    assert records[0]["crowd"] == "simulated"
    assert {each["annotator"] for each in records} == {f"simulated{n}" for n in range(1, 5)}


@each_task("simulator")
def test_a_better_crowd_gives_a_better_consensus(task):
    def figure(expertise):
        crowd, gold = simulated(task, expertise=expertise), SAMPLES[task.name].gold
        options = {"method": "mv", "settings": {"input.task": task.name}}
        scores = crowdtk.aggregate(crowd, gold=gold, **options).scores
        return scores[scores["metric"]]

    perfect, fair, poor = map(figure, (1, 0.6, 0.3))
    assert abs(fair - perfect) < abs(poor - perfect)
