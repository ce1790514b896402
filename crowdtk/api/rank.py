"""`rank`: from comparisons to a leaderboard."""

from collections.abc import Sequence

from typing_extensions import Unpack

from crowdtk.api.aggregate import aggregated
from crowdtk.api.consensus import Consensus
from crowdtk.api.idle_settings import FIT
from crowdtk.api.inputs import Input
from crowdtk.api.run import Options, Run
from crowdtk.errors import DataError, Source, UsageError
from crowdtk.tasks import TASKS

_TASK = "comparisons"


def rank(
    *inputs: Input,
    control: str | Sequence[str] = (),
    gold: Input | None = None,
    **options: Unpack[Options],
) -> Consensus:
    """A record for each option, best first. `control` names columns whose effect is taken out."""
    run = Run(options, "rank", uses=(*FIT, "output"))
    if run.input.task not in ("auto", _TASK):
        raise UsageError(f"rank takes {_TASK}, and not {run.input.task}", "leave out --task")
    run.change({"input": {"task": _TASK}, "rank": {"control": control} if control else {}})
    readings = run.read(inputs)
    for dataset in (each.dataset for each in readings):
        if dataset.task.name != _TASK or not dataset.result_ids:
            source = Source(next(iter(readings[0].account.files), "<records>"))
            remedy = TASKS[_TASK].values.columns_remedy
            raise DataError(f"there are no {_TASK} to rank", remedy, source)
    return aggregated(run, readings, gold)
