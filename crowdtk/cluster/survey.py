"""The first pass over a shard: what it holds, which items, and a sample of them."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field

import numpy as np

from crowdtk.cluster.questions import Asked, served
from crowdtk.cluster.sample import Name, Sample, item_sizes
from crowdtk.cluster.shards import Shard, item_keys
from crowdtk.data.account import Account, Interpretation
from crowdtk.data.corpus import digests
from crowdtk.data.dataset import Dataset
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.reading import streaming
from crowdtk.reading.join.collector import Collector, Expected
from crowdtk.reading.read import collect, find
from crowdtk.reading.settings import InputSettings

Examples = Mapping[str | None, Set[Name]]  # by question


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
    examples: Examples = field(default_factory=dict)  # that its samples have
    fault: DataError | None = None  # which another file with the same items may cure


@dataclass(frozen=True)
class Survey:
    contents: Contents
    keys: Ints  # the distinct `item_keys`, ascending
    samples: dict[str | None, Sample]


def survey(
    shard: Shard, settings: InputSettings, trust: tuple[str, ...], task: Expected, quota: float
) -> Survey:
    """`quota` is the size of each question's sample; 0 for none."""
    contents, account, keys = Contents(), Account(), list[Ints]()
    samples: dict[str | None, Sample] = {}
    for readings in streaming.question_batches(shard.paths, settings, task, trust):
        account = readings[0].account
        for dataset in (served(each.dataset) for each in readings):
            keys.append(item_keys(dataset, settings))
            sizes = item_sizes(dataset)
            contents.questions.setdefault(dataset.question, Asked()).add(Asked.of(dataset))
            contents.has_ids &= dataset.has_ids
            contents.kept |= frozenset(dataset.kept)
            contents.size += int(sizes.sum())
            if quota:
                samples.setdefault(dataset.question, Sample(quota)).offer(dataset, sizes)
    contents.formats, contents.interpretations = account.files, account.interpretations
    contents.used, contents.labels = account.used, frozenset(account.given_labels)
    contents.names = frozenset(account.named | account.annotators)
    contents.examples = {name: set(each.examples) for name, each in samples.items()}
    contents.is_sampled_whole = all(each.is_whole for each in samples.values())
    return Survey(contents, np.unique(np.concatenate(keys)), samples)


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


def sample_of(result: Survey, shard: Shard, wanted: Examples) -> tuple[str, list[Dataset]]:
    """The name of the shard, and its part of the sample."""
    batches = (each for name, own in result.samples.items() for each in own.datasets(wanted[name]))
    return shard.paths[0], list(map(shard.numbered, batches))


def merged(every: Iterable[Contents]) -> dict[str | None, Asked]:
    """Each question over all shards."""
    questions: dict[str | None, Asked] = {}
    for contents in every:
        for name, asked in contents.questions.items():
            questions.setdefault(name, Asked()).add(asked)
    answered = {name: each for name, each in questions.items() if each.annotators}
    return answered or questions  # a file of texts asks no question of its own
