"""Notes on the settings that were changed but have no effect on a run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from crowdtk.config import Config, RunSettings
from crowdtk.data.dataset import Dataset
from crowdtk.data.layers import LayeredDataset
from crowdtk.tasks import TASKS

FIT = ("method", "trust", "groups", "covers", "encoder")  # the top-level settings of a fit
KEEP = "input.keep_columns"  # the one input setting that concerns the output

_METHODS = [(task, *each) for task in TASKS.values() for each in task.methods.items()]
METHOD_SECTIONS = tuple(dict.fromkeys(each.section for *_, each in _METHODS if each.section))


def _scope_of(section: str) -> str:
    users = [(task.name, name) for task, name, each in _METHODS if each.section == section]
    tasks, names = (dict.fromkeys(column) for column in zip(*users, strict=True))
    return f"--method {' or '.join(names)} on {', '.join(tasks)}"


_FOR_A_FIT = "commands that fit a model, such as aggregate and train"
_SCOPES = {
    **dict.fromkeys(FIT, _FOR_A_FIT),
    **{section: _scope_of(section) for section in METHOD_SECTIONS},
    "simulate.errors": "simulating spans",
    "words": "word and phrase labels, under a method that uses them",
    "train": "train on tags and spans, with --method mv, ir or rs",
    "select": "active-select and replay",
    "select.replay": "replay",
    "select.paper": "--strategy paper",
    "cluster": "--cluster",
    "output": "commands that write labels",
    KEEP: "aggregate, predict, convert, active-select and audit --sample",
}
_SHOWN = 3


def fit_sections(method: str, datasets: Iterable[Dataset]) -> Iterator[str]:
    """The groups of settings that the method reads on these data sets."""
    for dataset in datasets:
        if (own := dataset.task.methods.get(method)) is not None:
            yield from filter(None, [own.section])
            if dataset.measurements and "measurements" in own.uses:
                yield "words"


def idle_notes(config: Config, used: Sequence[str], datasets: Sequence[Dataset]) -> Iterator[str]:
    """`used` names the top-level settings and the groups of settings that the run reads."""
    changed = [*_changed(config.run, RunSettings(), "")]
    for name, section in config.sections.items():
        changed += _changed(section, type(section)(), f"{name}.")
    idle: dict[str, list[str]] = {}
    fits = not {"method", *METHOD_SECTIONS}.isdisjoint(used)
    kinds = {None, *(kind for each in datasets for kind in _kinds(each))}
    for key, only in changed:
        scope = max(
            (each for each in (*_SCOPES, *used) if _is_under(key, each)), key=len, default=""
        )
        if scope not in used and key != "seed":
            idle.setdefault(scope or key.partition(".")[0], []).append(key)
        elif datasets and only not in kinds:
            yield f"{key} has no effect on this run; that is for {only}"
    for scope, keys in idle.items():
        cause = f"{_some(keys)} {'has' if len(keys) == 1 else 'have'} no effect on this run"
        remedy = f"that is for {_SCOPES.get(scope, scope)}"
        if not fits and scope in METHOD_SECTIONS:
            remedy = f"that is for {_FOR_A_FIT}"
        yield f"{cause}; {remedy}"


def _changed(settings: Any, defaults: Any, prefix: str) -> Iterator[tuple[str, str | None]]:
    """Each changed setting's key, and the only kind of data that it is for."""
    for each in fields(settings):
        value, default = getattr(settings, each.name), getattr(defaults, each.name)
        if is_dataclass(value):
            yield from _changed(value, default, f"{prefix}{each.name}.")
        elif value != default:
            yield prefix + each.name, each.metadata["only"]


def _kinds(dataset: Dataset) -> Iterator[str]:
    yield "sequences" if dataset.task.is_sequence else "classes"
    if isinstance(dataset, LayeredDataset) and dataset.evidence.labels.has_spans:
        yield "spans"


def _is_under(key: str, scope: str) -> bool:
    return key == scope or key.startswith(f"{scope}.")


def _some(keys: Sequence[str]) -> str:
    rest = f" and {len(keys) - _SHOWN} more" if keys[_SHOWN:] else ""
    return ", ".join(keys[:_SHOWN]) + rest
