"""A saved model with a part for each layer of votes."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, ClassVar

import numpy as np

from crowdtk.config import Config
from crowdtk.data.corpus import Corpus, Tokens
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet, Scheme
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.data.posterior import Decisions
from crowdtk.errors import Caution, CrowdtkError, DataError, Source, suggest
from crowdtk.models.fit import Fit, Model
from crowdtk.models.schema import Flag, InconsistentError, Names, Option, Place, Record, require
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.tasks import Task
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.training import Concern, QuestionModel, Where


class StoredLabels(Record):
    """Gives the sizes `labels` and `types` to the fields after it."""

    def load(self, plain: Any, place: Place) -> Any:
        labels = super().load(plain, place)
        place.sizes.update(labels=len(labels), types=len(labels.types))
        return labels


LABELS = StoredLabels(LabelSet, types=Names(), scheme=Option(*Scheme), covering=Flag())


@dataclass(frozen=True, eq=False, kw_only=True)
class LayeredModel(QuestionModel):
    consensus: ClassVar[type[LayeredConsensus[Any]]]

    labels: LabelSet
    layers: tuple[Model[Any], ...]

    @classmethod
    def learned(cls, result: Aggregation, config: Config) -> dict[str, Any]:
        dataset = result.consensus.dataset
        assert isinstance(dataset, LayeredDataset)
        layers = (
            fit.model() if fit.model else cls.imitating(dataset.corpus, evidence, fit, config)
            for evidence, fit in zip(dataset.layers, result.fits, strict=False)
        )
        return {"labels": dataset.evidence.labels, "layers": tuple(layers)}

    @classmethod
    def imitating(cls, corpus: Corpus, evidence: Evidence, fit: Fit, config: Config) -> Model[Any]:
        """A model of the consensus of a method that learns nothing of the text itself."""
        raise NotImplementedError

    @property
    def label_names(self) -> tuple[str, ...]:
        return self.labels.types

    @property
    def width(self) -> int:
        return len(self.labels) * len(self.layers)

    def check(self) -> None:
        """Each layer labels two sites, one with a vote, to find what shapes cannot show."""
        require(self.suits_task(), "its labels and layers do not suit its task")
        vectors = np.zeros((2, self.encoder.dimensions), np.float32) if self.encoder else None
        corpus = (
            Corpus(["1"], None, Tokens.of([["a", "b"]]), vectors)
            if self.task.is_sequence
            else Corpus(["1", "2"], ["a", "b"], None, vectors)
        )
        evidence = Evidence(self.labels, (*self.annotators, ""), Votes(*np.zeros((3, 1), np.int32)))
        for layer in self.layers:
            try:
                _inferred(layer, corpus, evidence)
            except CrowdtkError as error:
                raise InconsistentError(error.cause) from None
            except (ArithmeticError, AssertionError, LookupError, TypeError, ValueError):
                raise InconsistentError("its parts do not work together") from None

    def suits_task(self) -> bool:
        return len(self.layers) == 1 and not self.labels.has_spans

    def output_task(self, given: Task, earlier: Task | None) -> Task | None:
        return self.task if given is self.task else None

    def blank(self, task: Task, corpus: Corpus) -> LayeredDataset:
        silence = Evidence(self.labels, self.annotators, Votes.none())
        return self.dataset(task, corpus, (silence,) * len(self.layers))

    @abstractmethod
    def dataset(self, task: Task, corpus: Corpus, layers: tuple[Evidence, ...]) -> LayeredDataset:
        """The task's own kind of data set."""

    def translated(self, blank: Dataset, given: Dataset, where: Where | None) -> LayeredDataset:
        assert isinstance(given, LayeredDataset)
        votes, annotators = given.evidence.votes, _merged(self.annotators, given.annotators)
        labels, said = self.labels, [votes.label] * len(self.layers)
        if len(votes):
            labels, said = self.own_labels(given, where)
        annotator = positions(given.annotators, annotators)[votes.annotator]
        order = np.lexsort((annotator, given.corpus.item_of[votes.site]))
        layers = (
            Evidence(
                labels, annotators, replace(votes, annotator=annotator, label=each).where(order)
            )
            for each in said
        )
        return self.dataset(blank.task, blank.corpus, tuple(layers))

    def own_labels(self, given: LayeredDataset, where: Where | None) -> tuple[LabelSet, list[Ints]]:
        """The labels to use, and each layer's votes as their ids."""
        said = known_labels(given, self.labels.names, where)
        return self.labels, said + [np.zeros_like(said[0])] * (len(self.layers) - len(said))

    def paired(self, dataset: Dataset) -> Iterator[tuple[Model[Any], Evidence]]:
        """Votes nested deeper than any in training go to the innermost layer's model."""
        assert isinstance(dataset, LayeredDataset)
        models = self.layers + self.layers[-1:] * len(dataset.layers)
        return zip(models, dataset.fitted_layers(), strict=False)

    def predict(self, dataset: Dataset) -> LayeredConsensus[Any]:
        assert isinstance(dataset, LayeredDataset)
        return self.consensus(dataset, self.posteriors(dataset))

    def posteriors(self, dataset: Dataset) -> tuple[Any, ...]:
        return tuple(_inferred(model, dataset.corpus, each) for model, each in self.paired(dataset))

    def concerns(self, given: Dataset, own: Dataset) -> Iterator[Concern]:
        message = Caution("{} ignored; this model learns from them only if they are given to train")
        yield Concern("measurement", message, len(given.measurements) - len(own.measurements))

    def __getstate__(self) -> Mapping[str, Any]:
        """A cluster pickles models. What they cache is large, and some of it cannot be pickled."""
        return vars(self) | {"layers": _without_caches(self.layers)}


def known_labels(given: LayeredDataset, known: tuple[str, ...], where: Where | None) -> list[Ints]:
    """Each layer's votes as positions in `known`."""
    names = given.evidence.labels.names
    ids = positions(names, known)
    for layer in given.layers:
        for label in np.flatnonzero(ids < 0).tolist():
            refuse_any(given, layer.votes.label == label, names[label], known, where)
    return [ids[layer.votes.label] for layer in given.layers]


def refuse_any(
    dataset: LayeredDataset, gave: Bools, label: str, known: Sequence[str], where: Where | None
) -> None:
    """Stop at the first of the votes that `gave` a label that the model does not have."""
    if gave.any():
        votes, first = dataset.evidence.votes, gave.argmax()
        item, who = int(dataset.corpus.item_of[votes.site[first]]), int(votes.annotator[first])
        subject, source = f"item {dataset.corpus.ids[item]!r}", where(item, who) if where else None
        raise unknown_label(label, dataset.annotators[who], subject, known, source)


def unknown_label(
    label: str, annotator: str, subject: str, known: Sequence[str], source: Source | None
) -> DataError:
    cause = f"the model has no label {label!r}, which {annotator!r} gave to {subject}"
    remedy = "train with it, pass --ignore-votes, or map it with --set input.rename"
    return DataError(cause, f"{remedy} ({suggest(label, known)})", source)


def positions(names: Sequence[str], among: Sequence[str]) -> Ints:
    """[names] Each one's position, or -1."""
    index = {name: position for position, name in enumerate(among)}
    return np.array([index.get(name, -1) for name in names], np.int32)


def _merged(*names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for each in names for name in each))


def _inferred(model: Model[Any], corpus: Corpus, evidence: Evidence) -> Decisions:
    with np.errstate(all="ignore"):
        posterior: Decisions = model.infer(corpus, evidence)
    if not np.isfinite(posterior.confidence[posterior.known]).all():
        raise DataError("the model's weights overflow", "train it again")
    return posterior


def _without_caches(part: Any) -> Any:
    if type(part) is tuple and part and not isinstance(part[0], str):
        return tuple(map(_without_caches, part))
    if is_dataclass(part) and not isinstance(part, type):
        names = (each.name for each in fields(part) if each.init)
        return replace(part, **{name: _without_caches(getattr(part, name)) for name in names})
    return part
