"""The figures of all tasks, by the names that they have in a command's JSON."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from crowdtk.tasks import TASKS

if TYPE_CHECKING:
    from crowdtk.tasks.interface.scoring import Metric


@cache
def metrics() -> Mapping[str, "Metric"]:
    scorings = (task.scoring for task in TASKS.values() if task.has("scoring"))
    return {metric.name: metric for scoring in scorings for metric in scoring.metrics}


def title_of(name: str) -> str:
    return metrics()[name].title


def headline(scores: Mapping[str, Any]) -> str:
    """The chief figures on one line."""
    figures = shown_figures(scores)
    chief = (each for each in figures if each.is_headline or each.name == scores["metric"])
    return ", ".join(f"{each.name} {figures[each]:.3f}" for each in chief)


def shown_figures(scores: Mapping[str, Any], prefix: str = "") -> dict["Metric", float]:
    """The figures among the scores that tables show, in their order there."""
    found = {}
    for key, value in scores.items():
        if isinstance(value, float) and prefix + key in metrics():
            found[metrics()[prefix + key]] = value
        elif isinstance(value, Mapping) and not prefix:
            found |= shown_figures(value, f"{key}.")
    return found
