import pytest

from crowdtk.errors import DataError
from crowdtk.reading.read import read
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.spans.answer import TextSpans


def said(answer):
    """A label, a set of choices, tags joined by spaces, or a list of (surface, type)."""
    value = answer.value
    if isinstance(value, TextSpans):
        return [(answer.text[span.start : span.end], span.label) for span in value.spans]
    if isinstance(value, Choices):
        return set(value.names)
    return value and " ".join(each or "?" for each in value.labels())


class Loaded:
    """A reading, in shapes that are short to assert on."""

    def __init__(self, *paths, trust=(), expected=None, **settings):
        self.reading = read(paths, InputSettings(**settings), trust, expected)
        self.dataset, account = self.reading.dataset, self.reading.account
        corpus, gold = self.dataset.corpus, self.reading.gold
        self.votes = {(each.item, each.annotator): said(each) for each in self.dataset.answers()}
        self.gold = {each.item: said(each) for each in gold.answers} if gold else {}
        self.items, self.texts = list(corpus.ids), list(corpus.texts or ())
        self.tokens = corpus.tokens and [corpus.tokens.of_item(at) for at in range(len(corpus))]
        self.labels = self.dataset.layers[0].labels
        self.skipped = {reason: tally.count for reason, tally in account.skipped.items()}
        self.repairs = sum(tally.count for tally in account.repaired.values())
        self.notes = "\n".join(account.notes())


@pytest.fixture(scope="session")
def load():
    return Loaded


@pytest.fixture
def refusal(tmp_path):
    """The message with which reading fails, without the temporary folder's name."""

    def message(*paths, **settings):
        with pytest.raises(DataError) as caught:
            Loaded(*paths, **settings)
        return str(caught.value).replace(f"{tmp_path}/", "")

    return message
