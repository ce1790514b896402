import pytest

from crowdtk.data.answers import Answer
from crowdtk.reading.join.assemble import assemble_questions
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import Records


@pytest.fixture(scope="session")
def assembled():
    """The readings of inputs that are lists of answers. A pair is a withdrawal and its reason."""

    def readings(*inputs, form="jsonl", **settings):
        collector = Collector(InputSettings(**settings))
        for number, answers in enumerate(inputs, 1):
            collector.begin(Records(f"input{number}", ()), form)
            for each in answers:
                collector.add(each) if isinstance(each, Answer) else collector.withdraw(*each)
        return assemble_questions(collector)

    return readings
