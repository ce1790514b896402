"""Labels one question's items, a data set at a time."""

from collections import Counter
from collections.abc import Set
from dataclasses import replace

import numpy as np

from crowdtk import pipeline
from crowdtk.config import Config, RunSettings
from crowdtk.data.account import listed
from crowdtk.data.consensus import Consensus
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.errors import Caution, DataError, UsageError, counted
from crowdtk.tasks import Task
from crowdtk.tasks.interface.training import Concern, QuestionModel, Where
from crowdtk.text.encoder import Encoder
from crowdtk.text.tokens import tokenise

_VOTED = "the predictions take account of {} in the input"
_UNNAMED = Caution(
    "{} in the input had no annotator, and so played no part in the predictions; "
    "--annotator-from file counts them as votes"
)
_UNLABELLED = "{} left unlabelled: no vote, and no text to read"


class QuestionPredictor:
    """It keeps count of what it labelled, and then says what the user should know of it all."""

    def __init__(self, model: QuestionModel, run: RunSettings, use_votes: bool) -> None:
        """`run` gives the experts, groups and covers, and where the encoder has moved to."""
        self.model, self.use_votes = model, use_votes
        self.encoder = _encoder(model, run.encoder)
        run = replace(run, trust=model.experts + run.trust)
        self.config = Config(run)
        self.voters: set[str] = set()
        self.concerns: Counter[tuple[str, str]] = Counter()
        self._first_task: Task | None = None

    def prepared(self, dataset: Dataset, where: Where | None = None) -> Dataset:
        """The data set as the model takes it: what a fit on the same input would be given."""
        return self._prepared(dataset, where, self.use_votes)

    def _prepared(self, dataset: Dataset, where: Where | None, use_votes: bool) -> Dataset:
        model, task = self.model, self._output_task(dataset, use_votes)
        own = model.blank(task, self._corpus(dataset, task, use_votes))
        if use_votes:
            own = model.translated(own, dataset, where)
        own = replace(
            own.with_panel(replace(own.panel, experts=dataset.panel.experts)),
            has_ids=dataset.has_ids,
            origin=dataset.origin,
            question=model.question,
            kept=dataset.kept,
            anonymous=dataset.anonymous,
        )
        return pipeline.prepare(own, self.config)

    def predict(self, dataset: Dataset, where: Where | None, unnamed: Set[str]) -> Consensus:
        """`unnamed` are the annotators whom the input does not name, but a path or a position does.

        Their labels are usually a test file's gold, which must not reach the predictions. They are
        votes only if they are by an expert, or by one whom the model knows by name.
        """
        use_votes, crowd = self.use_votes, self.model.annotators
        known = (name for name in crowd if crowd[1:] and not name.isdecimal())  # a column's number
        strangers = set(unnamed).difference(dataset.panel.experts, known)
        if use_votes and strangers:
            counts = np.array([name not in strangers for name in dataset.annotators], bool)
            counts = counts[dataset.answered()[1]]
            self.concerns["answer", _UNNAMED] += int((~counts).sum())
            dataset = dataset.keep_answers(counts)
            use_votes = bool(counts.any() or dataset.measurements)
        own = self._prepared(dataset, where, use_votes)
        consensus = self.model.predict(own)
        given = dataset if use_votes else own
        annotator = given.answered()[1]
        named = {given.annotators[each] for each in np.flatnonzero(np.bincount(annotator)).tolist()}
        self.voters |= named - given.anonymous - given.panel.experts
        for noun, message, times in (
            Concern("answer", _VOTED, len(annotator)),
            *self.model.concerns(given, own),
            Concern("item", _UNLABELLED, int((~consensus.known).sum())),
        ):
            self.concerns[noun, message] += times
        return consensus

    def notes(self) -> list[str]:
        notes, used = list[str](), self.model.encoder
        if self.encoder and used and self.encoder.fingerprint != used.fingerprint:
            notes.append(
                Caution(
                    f"the files of {self.encoder.name!r} differ from those of the model's encoder "
                    f"{used.name!r}; unless the weights are the same, the labels are worthless"
                )
            )
        if new := sorted(self.voters - {*self.model.annotators, *self.config.run.trust}):
            notes.append(
                f"{counted(len(new), 'new annotator')} taken to be average: {listed(new, most=5)}"
            )
        for (noun, message), times in (+self.concerns).items():
            notes.append(type(message)(message.replace("{}", counted(times, noun), 1)))
        return notes

    def _output_task(self, dataset: Dataset, use_votes: bool) -> Task:
        model = self.model
        task = model.output_task(dataset.task, self._first_task)
        if task is None and use_votes:
            cause = f"the model labels {model.task}, but the input holds {dataset.task}"
            raise DataError(cause, "pass --ignore-votes, or train a model on such answers")
        self._first_task = self._first_task or task or model.task
        return task or model.task

    def _corpus(self, dataset: Dataset, task: Task, use_votes: bool) -> Corpus:
        corpus, used = dataset.corpus, self.model.encoder
        has_own_tokens = corpus.tokens is not None and corpus.tokens.offsets is None
        # Other kinds of answer shape the tokens: a span's edge cuts one, and would give it away.
        if not use_votes and not (task.is_sequence and has_own_tokens):
            texts = [corpus.text(item) for item in range(len(corpus))]
            tokens = tokenise([text or "" for text in texts]) if task.is_sequence else None
            corpus = Corpus(corpus.ids, texts, tokens)
        if self.encoder is None or used is None:
            return corpus
        vectors = self.encoder.encode(corpus)
        if vectors.shape[1] != used.dimensions:
            cause = (
                f"the model needs vectors of {used.dimensions} dimensions, not {vectors.shape[1]}"
            )
            raise DataError(cause, f"give --encoder a copy of {used.name!r}")
        return replace(corpus, vectors=vectors)


def _encoder(model: QuestionModel, name: str | None) -> Encoder | None:
    """The model's own encoder, or the copy of it that the user names."""
    if (used := model.encoder) is None:
        if name is not None:
            raise UsageError("the model was trained without an encoder", "drop --encoder")
        return None
    by_token = model.task.is_sequence
    encoder = Encoder(name or used.name, by_token=by_token, trained_with=used.fingerprint)
    if name is None and encoder.fingerprint != used.fingerprint:
        cause = f"the encoder {encoder.name!r} has changed since the model was trained"
        raise DataError(cause, "give the original with --encoder, or train again")
    return encoder
