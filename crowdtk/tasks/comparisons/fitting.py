"""From comparisons to each option's value, and what the user must know of those."""

from collections.abc import Iterator
from itertools import compress
from pkgutil import resolve_name
from typing import Any

import numpy as np

from crowdtk.config import Config
from crowdtk.data.account import listed
from crowdtk.data.consensus import rounded
from crowdtk.errors import Caution, counted
from crowdtk.models.fit import Fit
from crowdtk.tasks.comparisons.battles import Battles
from crowdtk.tasks.comparisons.controls import controls_of
from crowdtk.tasks.comparisons.data import ComparisonDataset
from crowdtk.tasks.comparisons.leaderboard import OptionValues
from crowdtk.tasks.comparisons.model import CONTROL, SHARED_LEAN, VALUE, EffectModel
from crowdtk.tasks.comparisons.settings import RankSettings
from crowdtk.tasks.interface.fitting import Aggregation, Fitting

_NAMED = 5  # options in a warning


def _fit(dataset: ComparisonDataset, config: Config) -> Aggregation:
    columns, method = config.section(RankSettings).columns, config.method_for(dataset.task)
    battles = Battles(dataset, controls_of(dataset, columns))
    meetings = battles.meetings
    model: EffectModel = resolve_name(method.fit)(battles, config.run.seed)
    value = meetings.centred(model.scale * model.coefficients[VALUE][: len(dataset.options)])
    notes = [*cautions(battles), *_idle_input(model, config)]
    for column in (each for each in columns if (dataset.fields[each].codes < 0).any()):
        blank = counted(int((dataset.fields[column].codes < 0).sum()), "answer")
        notes.append(Caution(f"--control {column} is blank in {blank}, where it favours neither"))
    fit: Fit[Any] = Fit(None, model.trace, parameters=_parameters(model))
    return Aggregation(OptionValues(dataset, value, model), (fit,), tuple(notes))


def cautions(battles: Battles) -> Iterator[str]:
    """What the answers cannot tell, whatever the method."""
    dataset, meetings = battles.dataset, battles.meetings
    parts, first = np.unique(meetings.part, return_index=True)
    if len(parts) > 1:
        one, other = (dataset.options[each] for each in first[:2])
        yield Caution(
            f"the options fall into {len(parts):,} parts that never meet, so the parts can't be "
            f"compared, as {one!r} and {other!r} can't; each part's values have a mean of 0"
        )
    for is_unbounded, never in zip(meetings.unbounded, ("lost to", "beat"), strict=True):
        if is_unbounded.any():
            names = listed(compress(dataset.options, is_unbounded), _NAMED)
            yield Caution(
                f"{names} never {never} the other options, so the answers cannot say how far "
                "apart they are; the values were kept finite"
            )


def _idle_input(model: EffectModel, config: Config) -> Iterator[str]:
    if model.battles.controls and not any(name.startswith(CONTROL) for name in model.widths):
        yield Caution(f"--control has no effect with --method {config.run.method}; use auto or bt")
    if model.battles.dataset.panel.trusted.any() and SHARED_LEAN not in model.widths:
        yield f"--method {config.run.method} counts an expert's answers like any other; use auto"


def _parameters(model: EffectModel) -> dict[str, Any]:
    """Log odds, for --metrics. A control's are for one unit of it."""
    single = {name: float(own[0]) for name, own in model.coefficients.items() if len(own)}
    controls = {x.removeprefix(CONTROL): single[x] for x in model.widths if x.startswith(CONTROL)}
    widths = {name: each for name, each in model.widths.items() if not name.startswith(CONTROL)}
    names, own = model.battles.dataset.annotators, model.reliability
    reliability = {} if own is None else dict(zip(names, rounded(own), strict=True))
    lean = single.get(SHARED_LEAN)
    return {"lean": lean, "controls": controls, "widths": widths, "reliability": reliability}


FITTING: Fitting = _fit
