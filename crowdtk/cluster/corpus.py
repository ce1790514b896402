"""A corpus that lies in many files, as the process that directs the workers sees it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from crowdtk.cluster.folders import InputFile, check_names, output_name, staged
from crowdtk.cluster.labelling import Counted, Labelled, Target, label
from crowdtk.cluster.overlaps import overlapping
from crowdtk.cluster.questions import Asked
from crowdtk.cluster.sample import Name
from crowdtk.cluster.shards import Shard
from crowdtk.cluster.survey import (
    Contents,
    Survey,
    contents_of,
    first_survey,
    merged,
    sample_of,
    sample_share,
    survey,
)
from crowdtk.cluster.workers import Remote, Workers
from crowdtk.config import Config
from crowdtk.data.account import Account
from crowdtk.errors import counted
from crowdtk.prediction.unmatched import warn_of_unmatched
from crowdtk.reading import read
from crowdtk.reading.join.collector import Expected
from crowdtk.reading.settings import InputSettings
from crowdtk.store.model import SavedModel
from crowdtk.tasks import Task
from crowdtk.writing.write import output_format

OutputNames = Sequence[tuple[str, str]]  # each file's output, and its format


class ShardedCorpus:
    """`survey` comes first. It cuts the files into shards, and fills in the account."""

    def __init__(
        self, workers: Workers, files: Sequence[InputFile], config: Config, account: Account
    ) -> None:
        self.workers, self.files, self.config, self.account = workers, files, config, account
        self.shards: list[Shard] = []
        self.contents: list[Contents] = []
        self.questions: dict[str | None, Asked] = {}
        self._surveys: list[Remote[Survey]] = []
        self._formats: list[str] = []

    def survey(self, settings: InputSettings, task: Expected, sample: int) -> None:
        workers, files, trust = self.workers, self.files, self.config.run.trust
        total_bytes = sum(each.size for each in files)

        def surveyed(shard: Shard, job: Callable[..., Survey] = survey) -> Remote[Survey]:
            quota = sample * sample_share(shard, len(files), total_bytes)
            return workers.submit(job, shard, settings, trust, task, quota)

        def summarised(surveys: Sequence[Remote[Survey]]) -> list[Contents]:
            return workers.results("reading", [workers.submit(contents_of, s) for s in surveys])

        alone = [surveyed(Shard((file,)), first_survey) for file in files]
        self.contents = summarised(alone)
        self._formats = [
            own.formats.get(file.path, "") for file, own in zip(files, self.contents, strict=True)
        ]
        groups = overlapping(workers, files, alone, self.contents)
        self.shards = [Shard(tuple(files[at] for at in members)) for members in groups]
        for first, *others in groups:
            if not others and (fault := self.contents[first].fault):
                raise fault
        self._surveys = [
            surveyed(shard) if others else alone[first]
            for shard, (first, *others) in zip(self.shards, groups, strict=True)
        ]
        if joined := sum(len(members) for members in groups if members[1:]):
            self.contents = summarised(self._surveys)
            self.account.warn(
                f"{counted(joined, 'file')} share items with others, and were read with them; "
                "each item is in the output of the first file that holds it"
            )
        before = accumulate((each.used.get("items", 0) for each in self.contents), initial=0)
        self.shards = [Shard(x.files, items) for x, items in zip(self.shards, before, strict=False)]
        self.questions = merged(self.contents)
        self.shared_questions = workers.share(self.questions)
        self._fill_account(settings)

    @property
    def tasks(self) -> set[Task]:
        return {task for each in self.questions.values() for task in each.tasks}

    def samples(self) -> list[Remote[Any]]:
        """Each shard's part. An example of an annotator or a label comes from the first alone."""
        jobs, seen = [], defaultdict[str | None, set[Name]](set)
        for shard, surveyed, own in zip(self.shards, self._surveys, self.contents, strict=True):
            wanted = {question: names - seen[question] for question, names in own.examples.items()}
            for question, names in wanted.items():
                seen[question] |= names
            jobs.append(self.workers.submit(sample_of, surveyed, shard, wanted))
        return jobs

    def output_names(
        self, folder: str | Path, to: str | None, tasks: Iterable[Task]
    ) -> OutputNames:
        """Call it early: it refuses a format or a folder that would not do."""
        tasks, names = list(tasks), []
        are_tags = len(self.questions) == 1 and all(task.is_sequence for task in tasks)
        for file, read_as in zip(self.files, self._formats, strict=True):
            name, kind = output_name(file, read_as if are_tags or read_as != "conll" else "", to)
            names.append((name, kind.name))
        for task in tasks:
            output_format(task, None, to, {})
        check_names(folder, self.files, [name for name, _ in names])
        return names

    def label(
        self,
        model: Remote[SavedModel],
        config: Config,
        folder: str | Path,
        names: OutputNames,
        votes: Counted,
    ) -> list[Labelled]:
        """Write every output file, or none."""
        with staged(folder, [name for name, _ in names]) as staging:
            targets = {
                file: Target(str(staging / name), kind)
                for file, (name, kind) in zip(self.files, names, strict=True)
            }
            context = (model, config, self.shared_questions)
            jobs = [
                self.workers.submit(
                    label, shard, *context, [targets[each] for each in shard.files], votes
                )
                for shard in self.shards
            ]
            return self.workers.results("labelling", jobs)

    def _fill_account(self, settings: InputSettings) -> None:
        account = self.account
        for each in self.contents:
            account.use(**each.used)
            account.files |= each.formats
            account.interpretations |= each.interpretations
            account.named |= each.names
            account.given_labels |= each.labels
        for name, asked in self.questions.items():
            account.meet(asked.annotators - asked.anonymous)
            if name is not None and asked.tasks:
                account.questions[name] = min(task.name for task in asked.tasks)
        run, kept = self.config.run, {name for each in self.contents for name in each.kept}
        warn_of_unmatched(account, settings, run.trust, kept)
        if account.annotators:
            members = [pattern for group in run.groups.values() for pattern in group]
            read.check_names(account, "--group", members)
            read.check_names(account, "covers", run.covers)
