"""`compare`: several methods scored against the same gold."""

from collections.abc import Mapping
from dataclasses import asdict

from typing_extensions import Unpack

from crowdtk.api.idle_settings import FIT, METHOD_SECTIONS
from crowdtk.api.inputs import Input
from crowdtk.api.records import Experiment, QuestionShare
from crowdtk.api.run import Options, Run
from crowdtk.config import sections_of
from crowdtk.errors import UsageError, about
from crowdtk.experiments import comparison, presentation
from crowdtk.experiments.settings import CompareSettings
from crowdtk.experiments.subsets import cheapest_sets
from crowdtk.tasks import METHODS


def compare(
    *inputs: Input,
    gold: Input | None = None,
    subsets: bool = False,
    costs: Mapping[str, float] | None = None,
    **options: Unpack[Options],
) -> Experiment:
    """Score several methods against `gold`, or else against the gold inside an export.

    With `subsets`, score sets of annotators instead. `costs` holds the price of each one's answers.
    """
    method = options.pop("method", None)
    run = Run(
        options,
        "compare",
        uses=(*FIT, *METHOD_SECTIONS, "words"),
    )
    if method is not None:  # as in `--method mv,auto`
        names = [each.strip() for each in method.split(",")] if isinstance(method, str) else method
        run.config = run.config.changed({"compare": {"methods": names}})
    given = {"subsets": subsets, "costs": costs}
    run.config = run.config.changed({"compare": {key: x for key, x in given.items() if x}})
    settings = run.config.section(CompareSettings)
    if settings.costs and not settings.subsets:
        raise UsageError("--cost prices the annotators of a set", "add --subsets")
    experiment = cheapest_sets if settings.subsets else comparison.compare
    named = {name.lower() for name in settings.methods}
    if named and named <= METHODS.keys():  # a config among them may choose any method
        read = (section for name in named for section in sections_of(name))
        left_out = {"method", *METHODS}.difference(read)
        run.used = [each for each in run.used if each.partition(".")[0] not in left_out]
    readings, parts = run.read(inputs), {}
    for reading, truth in zip(readings, run.gold(gold, readings), strict=True):
        if truth is not None:
            result = experiment(reading.dataset, truth, run.config)
            run.warn(about(reading.dataset.question, result.notes))
            drawn = presentation.table(result), presentation.plot(result)
            parts[reading.dataset.question] = QuestionShare(asdict(result), *drawn)
    if not parts:
        raise UsageError("there is no gold to compare against", "give --gold FILE")
    return Experiment(parts, run.notes)
