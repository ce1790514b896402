"""A saved tagger. It answers in tags or in spans, as its input does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from crowdtk.config import Config
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence
from crowdtk.data.labels import OUTSIDE
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.errors import CrowdtkError
from crowdtk.models.fit import Fit, Model
from crowdtk.models.layered import with_matches
from crowdtk.models.layered_model import LABELS, LayeredModel, unknown_label
from crowdtk.models.schema import (
    Field,
    Flag,
    ListOf,
    MapOf,
    Names,
    Number,
    OneOf,
    OrNone,
    Place,
    Record,
    Text,
    require,
)
from crowdtk.tasks import SPANS, TOKENS, Task
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.training import Concern, Training, Where
from crowdtk.tasks.spans.data import SpanConsensus, SpanDataset
from crowdtk.tasks.tokens.data import TokenConsensus, TokenDataset
from crowdtk.tasks.tokens.model import tagger
from crowdtk.tasks.tokens.rulings import held_back, imposed, rulings_of
from crowdtk.tasks.tokens.schema import KINDS
from crowdtk.text.matching import WordSettings


class _StoredSettings(Record):
    """Settings check themselves, but a fault in them is the file's, not the user's."""

    def load(self, plain: Any, place: Place) -> Any:
        try:
            return super().load(plain, place)
        except CrowdtkError as error:
            place.refuse(f"is refused: {error.cause}")


_WORDS = _StoredSettings(
    WordSettings,
    language=Text(),
    lower_case=OrNone(Flag()),
    drop_punctuation=OrNone(Flag()),
    stem=OrNone(Flag()),
    drop_stop_words=OrNone(Flag()),
    stop_words=Names(),
    regex_seconds=Number(least=0),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedTagger(LayeredModel):
    task = TOKENS
    schema: ClassVar[Mapping[str, Field]] = {
        "labels": LABELS,
        "words": OrNone(_WORDS),
        "rulings": OrNone(MapOf(Text())),
        "layers": ListOf(OneOf(**KINDS)),
    }

    words: WordSettings | None  # how word labels match; None where the model cannot use them
    rulings: Mapping[str, str] | None  # from training; None where it imposes none on its labels

    @classmethod
    def learned(cls, result: Aggregation, config: Config) -> dict[str, Any]:
        uses_words = "measurements" in config.method_for(cls.task).uses
        words = config.section(WordSettings) if uses_words else None
        rulings = rulings_of(result.consensus.dataset) if uses_words else None
        return super().learned(result, config) | {"words": words, "rulings": rulings}

    @classmethod
    def imitating(cls, corpus: Corpus, evidence: Evidence, fit: Fit, config: Config) -> Model:
        return tagger.learn(corpus, evidence, fit.posterior, config.named("train"))

    def suits_task(self) -> bool:
        return len(self.layers) == 1

    def check(self) -> None:
        known = {*self.label_names, *[OUTSIDE] * self.labels.has_spans}
        require(known.issuperset((self.rulings or {}).values()), "a ruling has an unknown label")
        super().check()

    def output_task(self, given: Task, earlier: Task | None) -> Task | None:
        if given is not TOKENS and not (given is SPANS and self.labels.has_spans):
            return None
        return TOKENS if earlier is TOKENS else given  # an output that began with tags holds tags

    def dataset(self, task: Task, corpus: Corpus, layers: tuple[Evidence, ...]) -> LayeredDataset:
        return TokenDataset(corpus, layers[:1]) if task is TOKENS else SpanDataset(corpus, layers)

    def translated(self, blank: Dataset, given: Dataset, where: Where | None) -> LayeredDataset:
        own = super().translated(blank, given, where)
        if self.words is None:
            return own
        known = (*self.label_names, *[OUTSIDE] * self.labels.has_spans)
        for each in given.measurements:
            if each.label not in known:
                subject = repr(each.pattern) if each.pattern else "a proportion"
                raise unknown_label(each.label, each.annotator, subject, known, each.source)
        layers = replace(own.evidence, measurements=given.measurements), *own.layers[1:]
        own = replace(own, layers=layers, measurements=given.measurements)
        return with_matches(own, self.words)

    def predict(self, dataset: Dataset) -> LayeredConsensus[Any]:
        assert isinstance(dataset, LayeredDataset)
        kind = TokenConsensus if dataset.task is TOKENS else SpanConsensus
        if self.words is None or self.rulings is None:
            return kind(dataset, self.posteriors(dataset))
        consensus = kind(dataset, self.posteriors(held_back(dataset)))
        rulings = {**self.rulings, **rulings_of(dataset)}
        return imposed(consensus, rulings, self.words) if rulings else consensus

    def concerns(self, given: Dataset, own: Dataset) -> Iterator[Concern]:
        yield from super().concerns(given, own)
        if own.task is TOKENS and self.layers[1:]:
            message = "tags cannot show the model's nested spans in {}; give texts to get them all"
            yield Concern("item", message, len(own.corpus))

    def input_settings(self) -> Mapping[str, Any]:
        """A plain tag `B` or `I` must not be read as a span's."""
        return {"scheme": "auto" if self.labels.has_spans else "plain"}


TRAINING: Training = SavedTagger
