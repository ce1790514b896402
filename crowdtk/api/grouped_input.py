"""Reads the inputs of `audit --by`, with the columns that tell the groups and their prompts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdtk.api.inputs import Input
from crowdtk.api.run import Run
from crowdtk.audit.groups import prompt_columns
from crowdtk.numeric.arrays import keyed
from crowdtk.reading.read import Reading, read_questions


def read_grouped(
    run: Run, inputs: Sequence[Input], by: str, paired_by: str | None
) -> tuple[Reading, ...]:
    """A second pass follows if the first leaves a column of prompts unread, or mixes the groups.

    The columns are also kept by item, since an item that no judge answered still has a group.
    """
    given, fields = run.given(inputs), [by] if paired_by is None else [by, paired_by]

    def read() -> tuple[Reading, ...]:
        kept = tuple(dict.fromkeys([*run.input.keep_columns, *fields]))
        settings = replace(run.input, keep_columns=kept)
        return read_questions(given, settings, run.config.run.trust, fields=fields)

    readings = read()
    files = readings[0].account.interpretations.values()
    prompts = [] if paired_by else prompt_columns(x for each in files for x in each.unread)
    ids = next((each.roles["item"] for each in files if each.roles.get("item")), ())
    joins = bool(ids) and run.input.item_column is None and _mixes_groups(readings, by)
    if (prompts or joins) and "-" not in given:
        fields += prompts
        if joins:  # the id named only the prompt
            run.input = replace(run.input, item_column=",".join([*ids, by]))
        readings = read()
    run.summarise(readings[0].account)
    run.warn_of_idle_settings([each.dataset for each in readings])
    return readings


def _mixes_groups(readings: Sequence[Reading], by: str) -> bool:
    """Whether one annotator answered one item for several groups."""
    for dataset in (each.dataset for each in readings):
        pair, group = keyed(*dataset.answered()), dataset.fields[by].codes
        if ((np.diff(pair) == 0) & (np.diff(group) != 0)).any():
            return True
    return False
