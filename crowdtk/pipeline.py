"""From a data set and a config to a consensus: the path that every command shares."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import chain, compress
from typing import Any, TypeVar

from crowdtk import __version__, progress
from crowdtk.config import Config
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.name_patterns import matching
from crowdtk.errors import Caution, counted, suggest
from crowdtk.tasks.interface.fitting import Aggregation as Aggregation

D = TypeVar("D", bound=Dataset)


def aggregate(dataset: Dataset, config: Config) -> Aggregation:
    """Fit the configured method."""
    if not len(dataset.corpus):  # an empty input has no task of its own, so it suits any method
        config = replace(config, run=replace(config.run, method="mv"))
    dataset = prepare(dataset, config, config.method_for(dataset.task).uses)
    with progress.stage("fitting"):  # many short fits, as of choices, would each show no bar
        result = dataset.task.fitting(dataset, config)
    notes = (
        *_unused_input(dataset, config, result.rulings),
        *result.notes,
        *_guessed_items(result.consensus),
    )
    return replace(result, notes=tuple(dict.fromkeys(notes)))


def prepare(dataset: D, config: Config, uses: tuple[str, ...] = ()) -> D:
    """Add what the settings say of the annotators, and an encoder's vectors if it is in `uses`."""
    run, panel, corpus = config.run, dataset.panel, dataset.corpus
    groups = {
        name: group
        for group, patterns in run.groups.items()
        for pattern in patterns
        for name in matching(pattern, panel.annotators)
    }
    covers = {
        name: frozenset(types)
        for pattern, types in run.covers.items()
        for name in matching(pattern, panel.annotators)
    }
    experts = panel.experts.union(run.trust)
    dataset = dataset.with_panel(replace(panel, experts=experts, groups=groups, covers=covers))
    if "encoder" not in uses or run.encoder is None or corpus.vectors is not None:
        return dataset
    from crowdtk.text.encoder import encode

    return replace(dataset, corpus=replace(corpus, vectors=encode(corpus, run.encoder)))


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
            for each in dataset.unmatched_measurements()
        ],
        "convergence": layers,
        "parameters": [fit.parameters for fit in result.fits],
        "tied_items": list(compress(dataset.result_ids, consensus.tied)),
        "annotators": profiles(result),
        "notes": result.notes,
    } | ({} if scores is None else {"scores": scores})


def _unused_input(dataset: Dataset, config: Config, rulings: int) -> Iterator[str]:
    run, task = config.run, dataset.task
    given = {
        "measurements": len(dataset.measurements) - rulings,
        "groups": run.groups,
        "covers": run.covers,
        "encoder": run.encoder,
    }
    for key in (key for key in given if given[key] and key not in config.method_for(task).uses):
        able = ", ".join(name for name, method in task.methods.items() if key in method.uses)
        if key == "measurements":
            unused = counted(len(dataset.measurements) - rulings, "measurement")
            cause = f"{run.method} cannot use word labels or proportions: {unused} ignored"
            yield Caution(f"{cause}; auto can")
        elif key == "encoder":
            yield f"{run.method} does not read the text, so its consensus ignores --encoder"
        else:
            remedy = f"use {able}" if able else f"{task} have no use for it"
            yield f"{key} has no effect on this run; {remedy}"
    for label in sorted({*chain(*run.covers.values())}.difference(dataset.label_names)):
        yield f"covers names the unknown label {label!r}; {suggest(label, dataset.label_names)}"


def _guessed_items(consensus: Consensus) -> Iterator[str]:
    """A note on the items that got a label although nobody answered them."""
    if not consensus.dataset.is_by_item:
        return
    guessed = consensus.known.copy()
    guessed[consensus.dataset.answered()[0]] = False
    if guessed.any():
        yield Caution(
            f"{counted(int(guessed.sum()), 'item')} with no answer, such as "
            f"{consensus.dataset.corpus.ids[int(guessed.argmax())]!r}, got labels from the text "
            "alone; their confidence may be too high"
        )
