"""The last job on a shard: label its items, and write an output file for each of its files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from crowdtk.cluster.questions import Questions
from crowdtk.cluster.shards import Shard, text_keys
from crowdtk.cluster.survey import first_survey
from crowdtk.config import Config
from crowdtk.data.account import Account
from crowdtk.data.consensus import Consensus
from crowdtk.numeric.arrays import Ints
from crowdtk.prediction import Predictor
from crowdtk.reading.read import Reading
from crowdtk.store.model import SavedModel
from crowdtk.writing.outputs import batch_outputs
from crowdtk.writing.settings import OutputSettings
from crowdtk.writing.write import write_answers

Counted = Literal["all", "named", "none"]  # which of the input's labels are votes


class Target(NamedTuple):
    path: str
    format: str


class Labelled(NamedTuple):
    input_notes: list[str]
    output_notes: list[str]
    tallies: list[tuple[Counter[tuple[str, str]], set[str]]]  # each question's concerns and voters


def label(
    shard: Shard,
    model: SavedModel,
    config: Config,
    questions: Questions,
    targets: Sequence[Target],
    votes: Counted,
) -> Labelled:
    predictor = Predictor(model, config, use_votes=votes != "none", chooses=False)
    accounts: set[Account] = set()  # the batches share one

    def predicted(readings: Sequence[Reading]) -> Sequence[Consensus]:
        accounts.add(readings[0].account)
        inputs = [replace(x, dataset=shard.in_context(x.dataset, questions)) for x in readings]
        return predictor.predict(inputs, counts_unnamed=votes == "all")

    batches = map(predicted, predictor.batches(shard.paths))
    parts = _by_file(next(batches), shard, predictor) if shard.files[1:] else [batches]
    notes, settings = [], config.section(OutputSettings)
    for own, target in zip(parts, targets, strict=True):
        outputs = batch_outputs(own, is_part=True)
        notes += write_answers(outputs, target.path, target.format, settings)
    tallies = [(each.concerns, each.voters) for each in predictor.questions]
    return Labelled(accounts.pop().notes(), notes, tallies)


def _by_file(
    whole: Sequence[Consensus], shard: Shard, predictor: Predictor
) -> Iterator[Iterator[Sequence[Consensus]]]:
    """Each item goes to the first file that holds it."""
    keys = [(each.dataset.corpus.id_hash, text_keys(each.dataset.corpus)) for each in whole]
    owners: list[Ints] = [np.zeros(len(each.dataset.corpus), np.int64) for each in whole]
    reading = (predictor.settings, predictor.config.run.trust, predictor.tasks)
    for position, file in reversed(list(enumerate(shard.files))):
        held = first_survey(Shard((file,)), *reading, quota=0).keys
        for owner, (by_id, by_text) in zip(owners, keys, strict=True):
            owner[np.isin(by_id, held) | np.isin(by_text, held)] = position
    for position in range(len(shard.files)):
        pairs = zip(whole, owners, strict=True)
        yield iter([[each.take(np.flatnonzero(owner == position)) for each, owner in pairs]])
