"""`simulate_crowd`, which is the command `simulate`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from typing_extensions import Unpack

from crowdtk.api.answers import Answers
from crowdtk.api.frames import column_types, role_types
from crowdtk.api.inputs import Input, readable
from crowdtk.api.records import Record, plain
from crowdtk.api.run import Options, Run
from crowdtk.data.account import Account
from crowdtk.reading.read import Reading, read_with_account
from crowdtk.simulation import simulate_questions


class Simulation(Answers):
    """A simulated crowd's answers. `annotators` holds each one's true parameters."""

    def __init__(self, readings: Sequence[Reading], run: Run, annotators: Sequence[Record]) -> None:
        super().__init__(readings, run)
        self.annotators = [plain(each) for each in annotators]


def simulate_crowd(gold: Input, **options: Unpack[Options]) -> Simulation:
    """A simulated crowd's answers to the gold's items, for each of its questions."""
    run = Run(options, "simulate", uses=("words", "output")).without_relations()
    golds, account, format_name = read_with_account(readable(gold, "<gold>"), run.input)
    config, run.types = run.config, role_types({"<gold>": column_types(gold)}, account)
    rng = np.random.default_rng(config.run.seed)
    made, notes = simulate_questions(golds, config, rng)
    run.warn([*account.notes(), *notes])
    run.used += [section for each in made for section in each.answering.sections]
    run.warn_of_idle_settings()
    # CoNLL cannot hold measurements, so with them it is not the default.
    kept = {} if any(each.dataset.measurements for each in made) else {"format": format_name}
    readings, annotators = [], []
    for each in made:
        dataset = replace(each.dataset, origin={**each.dataset.origin, **kept})
        readings.append(Reading(dataset, Account(), each.gold))
        asked = {} if dataset.question is None else {"question": dataset.question}
        annotators += [parameters | asked for parameters in each.annotators]
    return Simulation(readings, run, annotators)
