"""Fits a method to each layer of votes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from crowdtk.config import Config
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.data.posterior import Decisions, Posterior
from crowdtk.errors import Caution, counted
from crowdtk.models.fit import Fit
from crowdtk.tasks import Task
from crowdtk.tasks.interface.fitting import Aggregation

if TYPE_CHECKING:
    from crowdtk.text.matching import WordSettings

D = TypeVar("D", bound=LayeredDataset)
_SHOWN = 5


@dataclass(frozen=True)
class FitByLayer:
    """Each method is a function `fit(corpus, evidence, settings, rng) -> Fit`."""

    consensus: type[LayeredConsensus[Any]]
    unknown: Callable[[int, int], Decisions] = Posterior.unknown  # of so many sites and labels

    def __call__(self, dataset: LayeredDataset, config: Config) -> Aggregation:
        if "measurements" in config.method_for(dataset.task).uses:
            dataset = with_matches(dataset, config.named("words"))
        fits = tuple(self._fits(dataset, config))
        notes = [*unmatched_notes(dataset), *(note for fit in fits for note in fit.notes)]
        posteriors = tuple(fit.posterior for fit in fits)
        return Aggregation(self.consensus(dataset, posteriors), fits, tuple(notes))

    def _fits(self, dataset: LayeredDataset, config: Config) -> Iterator[Fit[Any]]:
        corpus = dataset.corpus
        for layer in dataset.fitted_layers():
            if corpus.n_sites and len(layer.labels):
                yield fit_layer(dataset.task, corpus, layer, config)
            else:
                yield Fit(self.unknown(corpus.n_sites, len(layer.labels)))


def fit_layer(task: Task, corpus: Corpus, evidence: Evidence, config: Config) -> Fit[Any]:
    method, rng = config.method_for(task), np.random.default_rng(config.run.seed)
    settings = method.section and config.named(method.section)
    fit: Fit[Any] = resolve_name(method.fit)(corpus, evidence, settings, rng)
    return fit


def with_matches(dataset: D, settings: "WordSettings") -> D:
    """The data set with the places where its word labels apply."""
    if not any(layer.measurements for layer in dataset.layers):
        return dataset
    from crowdtk.text.matching import Matcher

    matcher = Matcher(dataset.corpus, settings)
    layers = (
        replace(layer, matches=matcher.match(layer.measurements))
        if layer.measurements and layer.matches is None
        else layer
        for layer in dataset.layers
    )
    return replace(dataset, layers=tuple(layers))


def unmatched_notes(dataset: LayeredDataset) -> Iterator[str]:
    if missing := dataset.unmatched_measurements():
        patterns = list(dict.fromkeys(repr(each.pattern) for each in missing))
        rest = ", ... (`aggregate --metrics` lists all)" if patterns[_SHOWN:] else ""
        shown = ", ".join(patterns[:_SHOWN]) + rest
        yield Caution(f"{counted(len(missing), 'measurement')} matched nothing: {shown}")
