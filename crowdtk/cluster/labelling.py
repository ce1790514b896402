"""The last job on a shard: label its items, and write an output file for each of its files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crowdtk.cluster.questions import Questions
from crowdtk.cluster.shards import Shard, text_keys, with_ids
from crowdtk.cluster.survey import first_survey
from crowdtk.config import Config
from crowdtk.data.consensus import Consensus
from crowdtk.numeric.arrays import Ints
from crowdtk.prediction import Predictor
from crowdtk.reading.read import Reading
from crowdtk.store.model import SavedModel
from crowdtk.writing.outputs import batch_outputs
from crowdtk.writing.settings import OutputSettings
from crowdtk.writing.write import write_answers


class Target(NamedTuple):
    path: str
    format: str


class Labelled(NamedTuple):
    notes: list[str]  # the writers'
    tallies: list[
        tuple[Counter[tuple[str, str]], set[str]]
    ]  # each question's counts, and its voters


def label(
    shard: Shard,
    model: SavedModel,
    config: Config,
    questions: Questions,
    targets: Sequence[Target],
    use_votes: bool,
) -> Labelled:
    predictor = Predictor(model, config, use_votes=use_votes, chooses=False)

    def predicted(readings: Sequence[Reading]) -> list[Consensus]:
        inputs = [
            replace(each, dataset=shard.in_context(each.dataset, questions)) for each in readings
        ]
        return [
            replace(each, dataset=with_ids(each.dataset, given.dataset.corpus.ids))
            for each, given in zip(predictor.predict(inputs), readings, strict=True)
        ]

    batches = map(predicted, predictor.batches(shard.paths))
    parts = _by_file(next(batches), shard, predictor) if shard.files[1:] else [batches]
    notes, settings = [], config.section(OutputSettings)
    for own, target in zip(parts, targets, strict=True):
        outputs = batch_outputs(own, is_part=True)
        notes += write_answers(outputs, target.path, target.format, settings)
    return Labelled(notes, [(each.concerns, each.voters) for each in predictor.questions])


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
