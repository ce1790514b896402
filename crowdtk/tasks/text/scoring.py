"""The word error rate: the words to insert, delete or replace, for each word of the gold."""

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.metrics.pairing import PairedItems
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks import CLASSES, TEXT
from crowdtk.tasks.interface.scoring import Metric, Scoring, Tally
from crowdtk.tasks.text.words import Vocabulary, distances

WER = Metric("wer", "word error rate", "number", is_headline=True, lower_is_better=True)


class WordErrors(Tally):
    kind, metric = TEXT.name, WER

    def __init__(self, pairs: PairedItems) -> None:
        vocabulary = Vocabulary()
        ours = [vocabulary.words(_text(each)) for each, _ in pairs]
        gold = [vocabulary.words(_text(each)) for each in pairs.gold]
        self.errors, self.lengths = distances(ours, gold), np.array(list(map(len, gold)), float)

    def terms(self) -> Floats:
        return np.column_stack([self.errors, self.lengths])

    def figures(self) -> dict[str, float]:
        return super().figures() | {"exact": float(np.mean(self.errors == 0))}


def _text(answer: Answer) -> str:
    return "" if answer.value is None else answer.value.labels()[0] or ""


class TextScoring(Scoring):
    main_metrics = (WER,)
    metrics = (WER, Metric("exact", "items with every word right"))
    accepts = (CLASSES,)
    unanswered = "counted as empty"

    def tally(self, pairs: PairedItems) -> WordErrors:
        return WordErrors(pairs)


SCORING = TextScoring()
