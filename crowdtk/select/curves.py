"""Several strategies' replays, scored against the gold: as rows, a table or a plot."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from crowdtk import progress
from crowdtk.config import Config
from crowdtk.data.answers import Labelling
from crowdtk.data.consensus import DECIMALS
from crowdtk.data.dataset import Dataset
from crowdtk.errors import counted
from crowdtk.experiments.plots import Line, line_plot
from crowdtk.metrics.glossary import title_of
from crowdtk.metrics.score_tables import aligned, between
from crowdtk.metrics.scores import score
from crowdtk.select.kinds import unused_answers
from crowdtk.select.replay import ReplayStep, replay, replay_own
from crowdtk.select.sellers import GoldExpert, RecordedCrowd, Seller
from crowdtk.select.settings import SelectSettings
from crowdtk.tasks.interface.selection import OwnSelection

_MOST_REPEATS = 3
_ENOUGH_SCORED = 5000  # gold items over all runs, at which a score's chance error is under a point


@dataclass(frozen=True)
class Curves:
    """Each row is one step of one strategy: the means over the runs, and the score's range."""

    metric: str
    items: int  # scored
    repeats: int
    rows: list[dict[str, Any]]
    notes: list[str]

    def table(self) -> str:
        lines = [
            ["strategy", "cost", "answers", title_of(self.metric), "range", "estimated errors"]
        ]
        for row in self.rows:
            spent = f"{row['cost']:,.6g}", f"{row['answers']:,.0f}"
            scores = f"{row[self.metric]:.3f}", between((row["low"], row["high"]))
            lines.append([row["strategy"], *spent, *scores, f"{row['estimated_errors']:,.1f}"])
        return f"{aligned(lines)}\n\n{self._method}.\n"

    def plot(self) -> str:
        lines = []
        for strategy in dict.fromkeys(row["strategy"] for row in self.rows):
            rows = [row for row in self.rows if row["strategy"] == strategy]
            costs, scores = ([row[key] for row in rows] for key in ("cost", self.metric))
            lines.append(Line(strategy, costs, scores, [(row["low"], row["high"]) for row in rows]))
        metric = title_of(self.metric)
        title = f"{metric[0].upper()}{metric[1:]} by cost"
        return line_plot(lines, title, "cost", metric, self._method)

    @property
    def _method(self) -> str:
        runs, gold = counted(self.repeats, "run"), counted(self.items, "gold item")
        return f"The mean and range of {runs}, on {gold}"


def curves(dataset: Dataset, gold: Labelling, config: Config) -> Curves:
    settings = config.section(SelectSettings).replay
    config, steps = _replayer(dataset, gold, config)
    enough = ceil(_ENOUGH_SCORED / max(len(gold.answers), 1))
    repeats = settings.repeats or min(enough, _MOST_REPEATS)
    strategies, rows = list(dict.fromkeys(settings.strategies)), []
    scores: dict[str, Any] = {}
    with progress.stage("replaying", len(strategies) * repeats) as advance:
        for strategy in strategies:
            runs = []
            for seed in range(config.run.seed, config.run.seed + repeats):
                changed, run = config.changed({"seed": seed, "select": {"strategy": strategy}}), []
                with progress.shown_by(None):
                    for step in steps(changed):
                        scores = score(step.consensus.decisions(), gold)
                        run.append((step.cost, step.answers, scores[scores["metric"]], step.errors))
                runs.append(run)
                advance(1)
            rows += _averaged(strategy, scores["metric"], runs)
    notes = [*unused_answers(config, config.section(SelectSettings).ask), *scores["notes"]]
    return Curves(scores["metric"], scores["items"], repeats, rows, notes)


def _replayer(
    dataset: Dataset, gold: Labelling, config: Config
) -> tuple[Config, Callable[[Config], Iterator[ReplayStep]]]:
    """The config that the replays share, and what runs one of them."""
    if isinstance(selection := dataset.task.selection, OwnSelection):
        return config, partial(replay_own, dataset, selection)
    expert = config.section(SelectSettings).replay.expert
    seller: Seller = (
        RecordedCrowd(dataset, config)
        if expert is None
        else GoldExpert(dataset, gold, expert, config)
    )
    return seller.config, partial(replay, seller)


def _averaged(
    strategy: str, metric: str, runs: list[list[tuple[float, int, float, float]]]
) -> list[dict[str, Any]]:
    """A run that spent its budget in fewer steps stays where it ended."""
    steps = max(map(len, runs))
    points = np.array([run + run[-1:] * (steps - len(run)) for run in runs])
    cost, answers, scores, errors = points.transpose(2, 0, 1)
    columns = {
        "cost": cost.mean(axis=0),
        "answers": answers.mean(axis=0),
        metric: scores.mean(axis=0),
        "low": scores.min(axis=0),
        "high": scores.max(axis=0),
        "estimated_errors": errors.mean(axis=0),
    }
    values = np.array(list(columns.values())).T.round(DECIMALS).tolist()
    return [{"strategy": strategy, **dict(zip(columns, each, strict=True))} for each in values]
