"""The steps of `aggregate` and `predict` on a cluster. This process only ever holds summaries."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from crowdtk import __version__
from crowdtk.cluster import fitting
from crowdtk.cluster.connection import check_cluster, connected
from crowdtk.cluster.corpus import OutputNames, ShardedCorpus
from crowdtk.cluster.folders import check_folder, input_files
from crowdtk.cluster.labelling import Counted, Labelled
from crowdtk.cluster.questions import Asked
from crowdtk.cluster.settings import ClusterSettings
from crowdtk.cluster.workers import Remote
from crowdtk.config import Config
from crowdtk.data.account import Account
from crowdtk.errors import UsageError, counted
from crowdtk.prediction import Predictor
from crowdtk.reading.settings import InputSettings
from crowdtk.store.model import SavedModel
from crowdtk.writing.write import named_format

_MAX_NOTES = 12  # about single files

# Rounds of EM over all shards go on while they raise the log likelihood of an item by so much.
_LEAST_GAIN, _MOST_ROUNDS = 3e-4, 24
# A model that states no likelihood takes more of them if the sample has little of each annotator.
_ROUNDS, _ROUNDS_FOR_MANY = 1, 4
_SAMPLE_PER_ANNOTATOR = 2_000  # votes and words


@dataclass(frozen=True)
class ClusterRun:
    """What a run on a cluster wrote, and what the user should be told."""

    files: tuple[str, ...]
    summary: tuple[str, ...]
    notes: tuple[str, ...]
    details: dict[str, Any]  # for --metrics


def aggregate(
    inputs: Sequence[str | Path],
    folder: str | Path,
    cluster: str | int,
    config: Config,
    to: str | None = None,
) -> ClusterRun:
    """Fit on a sample, estimate the annotators from every shard, and label every shard."""
    if config.run.method == "pan":
        cause = "pan ties all items together, so it cannot be shared out"
        raise UsageError(cause, "use --method auto, or drop --cluster")
    size = fitting.sample_size(config, config.section(ClusterSettings).sample)
    with _opened(inputs, folder, cluster, config, to) as corpus:
        corpus.survey(config.section(InputSettings), None, size)
        workers, questions = corpus.workers, corpus.shared_questions
        names = corpus.output_names(folder, to, corpus.tasks)
        fitted = workers.submit_alone(fitting.fit_sample, config, questions, *corpus.samples())
        (fit,) = workers.results("fitting", [workers.submit(fitting.without_model, fitted)])
        model = workers.submit(fitting.model_of, fitted)
        # The model knows its encoder, if the method has a use for one.
        labelling = replace(config, run=replace(config.run, encoder=None))
        rounds = 0
        if fit.is_summable and not all(each.is_sampled_whole for each in corpus.contents):
            model, rounds = _reestimated(corpus, model, labelling, size)
        labelled = corpus.label(model, labelling, folder, names, "all")
    summary = [f"fitted on {counted(fit.items, 'item')}"]
    if rounds and config.run.method not in fitting.LEARN_NOTHING:
        summary[0] += f", and estimated the annotators from all in {counted(rounds, 'round')}"
    details = {"method": config.run.method, "size": sum(each.size for each in corpus.contents)}
    details |= {"sampled_items": fit.items, "rounds": rounds}
    return _told(corpus, folder, names, labelled, summary, fit.notes, details)


def predict(
    model: SavedModel,
    inputs: Sequence[str | Path],
    folder: str | Path,
    cluster: str | int,
    config: Config,
    to: str | None = None,
    use_votes: bool = True,
) -> ClusterRun:
    predictor = Predictor(model, config, use_votes=use_votes)
    model = predictor.model
    with _opened(inputs, folder, cluster, config, to) as corpus:
        corpus.survey(predictor.settings, predictor.tasks, 0)
        names = corpus.output_names(folder, to, [each.task for each in model.questions])
        votes: Counted = "named" if use_votes else "none"
        labelled = corpus.label(corpus.workers.share(model), config, folder, names, votes)
    for each in labelled:
        for own, (counts, voters) in zip(predictor.questions, each.tallies, strict=True):
            own.concerns.update(counts)
            own.voters |= voters
    for own in predictor.questions:  # every batch was given all of them
        asked = corpus.questions.get(own.model.question, Asked())
        for noun, message in +own.concerns:
            if noun == "measurement":
                own.concerns[noun, message] = len(asked.measurements)
    return _told(corpus, folder, names, labelled, [], predictor.notes(), {})


@contextmanager
def _opened(
    inputs: Sequence[str | Path],
    folder: str | Path,
    cluster: str | int,
    config: Config,
    to: str | None,
) -> Iterator[ShardedCorpus]:
    check_cluster(cluster)
    check_folder(folder, inputs)
    named_format(None, to)
    account = Account(config.section(InputSettings).strict)
    files = input_files(inputs, account)
    with connected(cluster) as workers:
        yield ShardedCorpus(workers, files, config, account)


def _reestimated(
    corpus: ShardedCorpus, model: Remote[SavedModel], config: Config, sample: int
) -> tuple[Remote[SavedModel], int]:
    """The model after rounds of EM on every shard's summed statistics, and how many it took."""
    has_many = len(corpus.account.annotators) * _SAMPLE_PER_ANNOTATOR > sample
    is_vote = config.run.method in fitting.LEARN_NOTHING  # which only counts labels, for its ties
    usual = _ROUNDS_FOR_MANY if has_many and not is_vote else _ROUNDS
    workers, before = corpus.workers, -math.inf
    for rounds in count(1):
        context = (model, config, corpus.shared_questions)
        parts = [workers.submit(fitting.statistics, shard, *context) for shard in corpus.shards]
        total = workers.combined(fitting.added, parts)
        model = workers.submit(fitting.reestimated, model, total)
        workers.wait("annotators", parts)
        (after,) = workers.results("annotators", [workers.submit(fitting.log_likelihood, total)])
        is_settled = rounds == usual if after is None else after - before < _LEAST_GAIN
        if is_settled or rounds == _MOST_ROUNDS:
            break
        before = before if after is None else after
    return model, rounds


def _told(
    corpus: ShardedCorpus,
    folder: str | Path,
    names: OutputNames,
    labelled: Sequence[Labelled],
    summary: list[str],
    notes: Sequence[str],
    details: dict[str, Any],
) -> ClusterRun:
    of_files = list(dict.fromkeys(note for each in labelled for note in each.input_notes))
    shown = of_files[:_MAX_NOTES]
    if rest := len(of_files) - len(shown):
        shown.append(f"{counted(rest, 'more note')} on the input; `aggregate --metrics` lists all")
    files = tuple(str(Path(folder, name)) for name, _ in names)
    summary = [
        *corpus.account.overview(),
        *summary,
        f"wrote {counted(len(files), 'file')} in {folder}",
    ]
    of_output = (note for each in labelled for note in each.output_notes)
    notes = list(dict.fromkeys([*corpus.account.notes(), *notes, *of_output]))
    details |= {
        "version": __version__,
        "settings": corpus.config.resolved("input", "cluster"),
        "input": corpus.account.as_json() | {"warnings": [*corpus.account.warnings, *of_files]},
        "files": files,
        "notes": notes,
    }
    return ClusterRun(files, tuple(summary), (*shown, *notes), details)
