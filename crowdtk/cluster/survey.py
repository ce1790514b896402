"""The first pass over a shard: what it holds, which items, and a sample of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from crowdtk.cluster.questions import Asked
from crowdtk.cluster.sample import Sampler, item_sizes
from crowdtk.cluster.shards import Shard, item_keys
from crowdtk.data.account import Account, Interpretation
from crowdtk.data.answers import Answer
from crowdtk.data.corpus import digests
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Ints
from crowdtk.reading import streaming
from crowdtk.reading.join.collector import Collector, Expected
from crowdtk.reading.read import collect, find
from crowdtk.reading.settings import InputSettings

_EXPERT_QUOTAS = 8  # experts' items are few and teach the most, so they get a quota of their own


@dataclass
class Contents:
    """The part of a survey that is small enough for one process to hold for every shard."""

    questions: dict[str | None, Asked] = field(default_factory=dict)
    has_ids: bool = True
    size: int = 0  # in votes and words
    is_sampled_whole: bool = False
    formats: Mapping[str, str] = field(default_factory=dict)
    interpretations: Mapping[str, Interpretation] = field(default_factory=dict)
    used: Mapping[str, int] = field(default_factory=dict)
    names: frozenset[str] = frozenset()  # of all annotators, excluded ones and aliases too
    labels: frozenset[str] = frozenset()  # as in `Account.given_labels`
    kept: frozenset[str] = frozenset()  # the columns of --keep-columns that it has
    notes: tuple[str, ...] = ()
    fault: DataError | None = None  # which another file with the same items may cure


@dataclass(frozen=True)
class Survey:
    contents: Contents
    keys: Ints  # the distinct `item_keys`, ascending
    sample: dict[str | None, list[Answer]]


def survey(
    shard: Shard, settings: InputSettings, trust: tuple[str, ...], task: Expected, quota: float
) -> Survey:
    """`quota` is the size of each question's sample; 0 for none."""
    contents, account, keys = Contents(), Account(), list[Ints]()
    samplers: dict[str | None, tuple[Sampler, Sampler]] = {}
    for readings in streaming.question_batches(shard.paths, settings, task, trust):
        account = readings[0].account
        keys += (item_keys(each.dataset, settings) for each in readings)
        for dataset in (shard.with_unique_ids(each.dataset) for each in readings):
            sizes, corpus = item_sizes(dataset), dataset.corpus
            contents.questions.setdefault(dataset.question, Asked()).add(Asked.of(dataset))
            contents.has_ids &= dataset.has_ids
            contents.kept |= frozenset(dataset.kept)
            contents.size += int(sizes.sum())
            if quota:
                fresh = Sampler(quota), Sampler(quota * _EXPERT_QUOTAS)
                usual, experts = samplers.setdefault(dataset.question, fresh)
                checked = np.zeros(len(corpus), bool)
                checked[corpus.item_of[dataset.layers[0].expert_sites(corpus.n_sites)]] = True
                usual.offer(dataset, sizes, ~checked)
                experts.offer(dataset, sizes, checked)
    contents.formats, contents.interpretations = account.files, account.interpretations
    contents.used, contents.notes = account.used, tuple(account.notes())
    contents.names = frozenset(account.named | account.annotators)
    contents.labels = frozenset(account.given_labels)
    sample = {
        name: [*usual.answers(), *experts.answers()] for name, (usual, experts) in samplers.items()
    }
    for answer in chain(*sample.values()):
        answer.source = Source(shard.paths[0])
    contents.is_sampled_whole = all(each.is_whole for pair in samplers.values() for each in pair)
    return Survey(contents, np.unique(np.concatenate(keys)), sample)


def first_survey(
    shard: Shard, settings: InputSettings, trust: tuple[str, ...], task: Expected, quota: float
) -> Survey:
    """As `survey`, but spans whose texts lie in another file give only their ids and the fault."""
    try:
        return survey(shard, settings, trust, task, quota)
    except DataError as fault:
        collector = Collector(settings, expected=task)
        collect(find(shard.paths, collector), collector)
        table = collector.table()
        if not table.catalogue.has_ids or settings.join == "text":
            raise
        keys = np.unique(digests(table.versions.ids))
        formats, used = collector.account.files, {"items": len(keys)}
        contents = Contents(size=len(table), formats=formats, used=used, fault=fault)
        return Survey(contents, keys, {})


def sample_share(shard: Shard, n_files: int, total_bytes: int) -> float:
    """A shard's part of the sample. Bytes can mislead, so none gets less than an even share."""
    return max(
        sum(each.size for each in shard.files) / max(total_bytes, 1), len(shard.files) / n_files
    )


def contents_of(result: Survey) -> Contents:
    return result.contents


def sample_of(result: Survey) -> dict[str | None, list[Answer]]:
    return result.sample


def merged(every: Iterable[Contents]) -> dict[str | None, Asked]:
    """Each question over all shards."""
    questions: dict[str | None, Asked] = {}
    for contents in every:
        for name, asked in contents.questions.items():
            questions.setdefault(name, Asked()).add(asked)
    answered = {name: each for name, each in questions.items() if each.annotators}
    return answered or questions  # a file of texts asks no question of its own
