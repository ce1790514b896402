import csv
import io
import shlex

import pytest

import crowdtk
from crowdtk.reading.layout.asking import AmbiguousLayoutError


class Seen:
    """What `crowdtk.read` made of some inputs, in shapes that are short to assert on."""

    def __init__(self, *inputs, **settings):
        settings = {f"input.{key}": value for key, value in settings.items()}
        read = crowdtk.read(*inputs, settings=settings)
        self.records = list(read)
        self.answers = [each for each in self.records if each.get("annotator")]
        self.answers = [each for each in self.answers if "item" in each and not each.get("gold")]
        self.votes = {(each["item"], each["annotator"]): each.get("label") for each in self.answers}
        self.items = list(dict.fromkeys(each.get("item") for each in self.records))
        self.annotators = {each["annotator"] for each in self.answers}
        self.questions = list(dict.fromkeys(each.get("question") for each in self.answers))
        self.notes = "\n".join(read.notes)

    def said(self, item):
        return sorted(each["label"] for each in self.answers if each["item"] == item)


@pytest.fixture(scope="session")
def seen():
    return Seen


@pytest.fixture(scope="session")
def offered():
    """What each reading that a refusal offers gives, the likeliest first."""

    def readings(*inputs, **settings):
        with pytest.raises(AmbiguousLayoutError) as caught:
            Seen(*inputs, **settings)
        return [Seen(*inputs, **settings | each.pins) for each in caught.value.readings]

    return readings


@pytest.fixture
def commands(run):
    """The commands that a refusal prints, as arguments."""

    def printed(*arguments):
        lines = run(*arguments, code=1).stderr.splitlines()
        return [shlex.split(line)[1:] for line in lines if line.lstrip().startswith("crowdtk ")]

    return printed


@pytest.fixture
def table(write):
    def written(header, rows, name="t.csv"):
        content = io.StringIO()
        csv.writer(content).writerows([header.split(","), *rows])
        return write(name, content.getvalue())

    return written
