"""From a data set and a config to a consensus: the path that every command shares."""

from dataclasses import asdict, dataclass, replace
from importlib import import_module
from itertools import chain, compress, zip_longest
from typing import Any

import numpy as np

from crowdtk import __version__
from crowdtk.config import Config
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Measurement
from crowdtk.data.name_patterns import matching
from crowdtk.data.posterior import Posterior
from crowdtk.errors import UsageError, counted, suggest
from crowdtk.methods import METHODS
from crowdtk.models.fit import Fit
from crowdtk.tasks import RATINGS


@dataclass(frozen=True, eq=False)
class Aggregation:
    """A consensus, each layer's fit, and what the user should be told."""

    consensus: Consensus
    fits: tuple[Fit, ...]
    notes: tuple[str, ...]


def aggregate(dataset: Dataset, config: Config) -> Aggregation:
    """Fit the configured method to each layer."""
    name = config.run.method
    _check_task(name, dataset)
    dataset = prepare(dataset, config, _uses(dataset, config))
    layers = zip_longest(dataset.layers, dataset.choices)
    fits = tuple(_fit_layer(dataset, for_choice(*each), config) for each in layers)
    notes = [*_unused_input(dataset, config), *(note for fit in fits for note in fit.notes)]
    consensus = Consensus(dataset, tuple(fit.posterior for fit in fits))
    notes += _guessed_items(consensus)
    return Aggregation(consensus, fits, tuple(dict.fromkeys(notes)))


def prepare(dataset: Dataset, config: Config, uses: tuple[str, ...]) -> Dataset:
    """Add what the settings say of the annotators, and any matches and vectors in `uses`."""
    corpus, trust = dataset.corpus, frozenset(config.run.trust)
    names = dataset.annotators
    groups = {
        name: group
        for group, patterns in config.run.groups.items()
        for pattern in patterns
        for name in matching(pattern, names)
    }
    covers = {
        name: frozenset(types)
        for pattern, types in config.run.covers.items()
        for name in matching(pattern, names)
    }
    layers = [
        replace(
            layer,
            experts=layer.experts | trust,
            groups=groups,
            covers=covers,
            anonymous=dataset.anonymous,
        )
        for layer in dataset.layers
    ]
    if "measurements" in uses and any(layer.measurements for layer in layers):
        from crowdtk.text.matching import Matcher, WordSettings

        matcher = Matcher(corpus, config.section(WordSettings))
        layers = [
            replace(layer, matches=matcher.match(layer.measurements))
            if layer.measurements and layer.matches is None
            else layer
            for layer in layers
        ]
    if "encoder" in uses and config.run.encoder is not None and corpus.vectors is None:
        from crowdtk.text.encoder import encode

        corpus = replace(corpus, vectors=encode(corpus, config.run.encoder))
    return replace(dataset, corpus=corpus, layers=tuple(layers))


def for_choice(layer: Evidence, choice: str | None) -> Evidence:
    """A choice's layer without the silence of annotators who were never offered that choice."""
    if choice is None or not layer.covers:
        return layer
    offered = np.array([choice in layer.covers.get(name, (choice,)) for name in layer.annotators])
    votes = layer.votes.where(offered[layer.votes.annotator] | (layer.votes.label > 0))
    return replace(layer, votes=votes, covers={})


def details(
    result: Aggregation, config: Config, account: dict[str, Any], scores: dict[str, Any] | None
) -> dict[str, Any]:
    """What `--metrics` writes."""
    from crowdtk.metrics.annotators import profiles

    consensus, dataset = result.consensus, result.consensus.dataset
    layers = [asdict(fit.trace) | {"iterations": len(fit.trace.objective)} for fit in result.fits]
    return {
        "version": __version__,
        "method": config.run.method,
        "task": dataset.task.name,
        "labels": dataset.label_names,
        "settings": config.resolved("input"),
        "input": account,
        "unmatched_measurements": [
            {"annotator": each.annotator, each.kind: each.pattern, "label": each.label}
            | ({"at": str(each.source)} if each.source else {})
            for each in _unmatched(dataset)
        ],
        "convergence": layers,
        "parameters": [fit.parameters for fit in result.fits],
        "tied_items": list(compress(dataset.corpus.ids, consensus.tied)),
        "annotators": profiles(consensus, [fit.annotators for fit in result.fits]),
        "notes": result.notes,
    } | ({} if scores is None else {"scores": scores})


def _unmatched(dataset: Dataset) -> list[Measurement]:
    """The measurements whose pattern matches nothing."""
    missing = []
    for layer in dataset.layers:
        if layer.matches is not None:
            group_of = layer.matches.group_of
            absent = (group_of >= 0) & ~np.isin(group_of, layer.matches.group)
            missing += [layer.measurements[index] for index in np.flatnonzero(absent)]
    return missing


def _fit_layer(dataset: Dataset, layer: Evidence, config: Config) -> Fit:
    sites = dataset.corpus.n_sites
    if sites == 0 or len(layer.labels) == 0:
        marginals = np.zeros((sites, len(layer.labels)))
        return Fit(Posterior(marginals, np.zeros(sites, np.int32), np.zeros(sites, bool)))
    name = config.run.method
    rng = np.random.default_rng(config.run.seed)
    if dataset.task is RATINGS:
        from crowdtk.tasks.ratings import methods as ratings

        return ratings.fit(dataset.corpus, layer, name, config.named("ratings"), rng)
    fit: Fit = import_module(METHODS[name].module).fit(
        dataset.corpus, layer, config.named(name), rng
    )
    return fit


def _check_task(name: str, dataset: Dataset) -> None:
    task = "sequences" if dataset.task.is_sequence else "classes"
    # The methods on ratings give their own refusal.
    if task not in METHODS[name].tasks and len(dataset.corpus) and dataset.task is not RATINGS:
        able = ", ".join(other for other, method in METHODS.items() if task in method.tasks)
        raise UsageError(f"{name} cannot label {task}, which this input holds", f"use {able}")


def _uses(dataset: Dataset, config: Config) -> tuple[str, ...]:
    uses = METHODS[config.run.method].uses
    return tuple({*uses} - {"measurements", "covers"}) if dataset.task is RATINGS else uses


def _unused_input(dataset: Dataset, config: Config) -> list[str]:
    name, notes = config.run.method, []
    uses = _uses(dataset, config)
    if dataset.measurements and "measurements" not in uses:
        unused = counted(len(dataset.measurements), "measurement")
        notes.append(
            f"ratings cannot use word labels or proportions: {unused} ignored"
            if dataset.task is RATINGS
            else f"{name} cannot use word labels or proportions: {unused} ignored; auto can"
        )
    for key, given in (("groups", config.run.groups), ("covers", config.run.covers)):
        if given and key not in uses and not (key == "covers" and dataset.choices):
            able = ", ".join(other for other, method in METHODS.items() if key in method.uses)
            remedy = "ratings have no use for it" if dataset.task is RATINGS else f"use {able}"
            notes.append(f"{key} has no effect on this run; {remedy}")
    for label in sorted({*chain(*config.run.covers.values())}.difference(dataset.label_names)):
        notes.append(
            f"covers names the unknown label {label!r}; {suggest(label, dataset.label_names)}"
        )
    if config.run.encoder is not None and "encoder" not in uses:
        notes.append(f"{name} does not read the text, so its consensus ignores --encoder")
    if missing := _unmatched(dataset):
        patterns = list(dict.fromkeys(repr(each.pattern) for each in missing))
        rest = ", ... (`aggregate --metrics` lists all)" if patterns[5:] else ""
        shown = ", ".join(patterns[:5]) + rest
        notes.append(f"{counted(len(missing), 'measurement')} matched nothing: {shown}")
    return notes


def _guessed_items(consensus: Consensus) -> list[str]:
    """A note on the items that got a label although nobody answered them."""
    corpus = consensus.dataset.corpus
    guessed = np.zeros(len(corpus), bool)
    guessed[corpus.item_of[consensus.posteriors[0].known]] = True
    site = consensus.dataset.layers[0].votes.site
    guessed[site if corpus.tokens is None else corpus.item_of[site]] = False
    if not guessed.any():
        return []
    return [
        f"{counted(int(guessed.sum()), 'item')} with no answer, such as "
        f"{corpus.ids[int(guessed.argmax())]!r}, got labels from the text alone; their "
        "confidence may be too high"
    ]
