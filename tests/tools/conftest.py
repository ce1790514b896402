import csv
import io
import zipfile

import pytest

from crowdtk.errors import DataError
from crowdtk.reading.read import read
from crowdtk.reading.settings import InputSettings


def said(answer):
    """A label, a set of choices, a list of tags, or a list of (surface, type)."""
    said = answer.value.said() if answer.value else {"label": None}
    if said.get("spans") is not None:
        return [(answer.text[each["start"] : each["end"]], each["label"]) for each in said["spans"]]
    label = said.get("label")
    return set(label) if isinstance(label, list) else said.get("labels", label)


class Export:
    """What was read, in shapes that are short to assert on."""

    def __init__(self, *paths, **settings):
        reading = read(paths, InputSettings(**settings))
        self.dataset, self.account = reading.dataset, reading.account
        self.votes = {(each.item, each.annotator): said(each) for each in self.dataset.answers()}
        self.gold = {each.item: said(each) for each in reading.gold.answers} if reading.gold else {}
        self.items = list(self.dataset.corpus.ids)
        self.texts = list(self.dataset.corpus.texts or ())
        self.annotators = list(self.dataset.annotators)
        self.skipped = {reason: tally.count for reason, tally in self.account.skipped.items()}
        self.skipped.pop("gold", None)
        self.notes = "\n".join(self.account.summary())
        self.formats = set(self.account.files.values())


@pytest.fixture(scope="session")
def load():
    return Export


@pytest.fixture(scope="session")
def exports(samples):
    return samples / "exports"


@pytest.fixture
def refusal():
    """The message with which reading fails."""

    def message(*paths, **settings):
        with pytest.raises(DataError) as caught:
            Export(*paths, **settings)
        return str(caught.value)

    return message


@pytest.fixture
def write_table(write):
    def to_file(name, rows, delimiter=","):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(rows)
        return write(name, text.getvalue())

    return to_file


@pytest.fixture
def write_zip(write):
    def to_file(name, members):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, member in members.items():
                archive.writestr(path, member)
        return write(name, content.getvalue())

    return to_file
