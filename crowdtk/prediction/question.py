"""Labels one question's items, a data set at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap, zip_longest

import numpy as np

from crowdtk import pipeline
from crowdtk.config import Config, RunSettings
from crowdtk.data.consensus import Consensus
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence
from crowdtk.errors import DataError, UsageError, counted
from crowdtk.models.fit import Model
from crowdtk.prediction.evidence import Where, silence, translated
from crowdtk.reading.account import listed
from crowdtk.store.model import QuestionModel
from crowdtk.tasks import RATINGS, SPANS, TOKENS, Task
from crowdtk.text.encoder import Encoder
from crowdtk.text.tokens import tokenise


class QuestionPredictor:
    """It keeps count of what it labelled, and then says what the user should know of it all."""

    def __init__(self, model: QuestionModel, run: RunSettings, use_votes: bool) -> None:
        """`run` gives the experts, groups and covers, and where the encoder has moved to."""
        self.model, self.use_votes = model, use_votes
        self.encoder = _encoder(model, run.encoder)
        run = replace(run, trust=model.experts + run.trust)
        self.config = Config(run, {} if model.words is None else {"words": model.words})
        self.voters: set[str] = set()
        self.counts: Counter[str] = Counter()
        self._first_task: Task | None = None

    def _task_of(self, dataset: Dataset) -> Task:
        """What `predict` gives. A tagger answers in tags or in spans, as the input does."""
        model = self.model
        fits = dataset.task.is_sequence == model.task.is_sequence
        fits &= (dataset.task is RATINGS) == (model.task is RATINGS)
        if fits and (dataset.task is not SPANS or model.labels.has_spans):
            return dataset.task if model.task.is_sequence else model.task
        if self.use_votes:
            cause = f"the model labels {model.task.name}, but the input holds {dataset.task.name}"
            raise DataError(cause, "pass --ignore-votes, or train a model on such answers")
        return model.task

    def prepared(self, dataset: Dataset, where: Where | None = None) -> Dataset:
        """The data set as the model takes it: what a fit on the same input would be given."""
        model, task = self.model, self._task_of(dataset)
        self._first_task = self._first_task or task
        if self._first_task is TOKENS:  # an output that began with tags holds only tags
            task = TOKENS
        layers = translated(model, dataset, where) if self.use_votes else silence(model)
        if task is TOKENS and layers[1:]:
            layers, self.counts["flattened"] = layers[:1], 1
        own = Dataset(
            task,
            self._corpus(dataset),
            tuple(replace(each, experts=dataset.layers[0].experts) for each in layers),
            model.choices,
            has_ids=dataset.has_ids,
            origin=dataset.origin,
            question=model.question,
            kept=dataset.kept,
            anonymous=dataset.anonymous,
        )
        return pipeline.prepare(own, self.config, ("measurements",))

    def layers(self, prepared: Dataset) -> Iterator[tuple[Model, Evidence]]:
        """Votes nested deeper than any in training go to the innermost layer's model."""
        models = self.model.layers + self.model.layers[-1:] * len(prepared.layers)
        evidence = starmap(pipeline.for_choice, zip_longest(prepared.layers, prepared.choices))
        return zip(models, evidence, strict=False)

    def predict(self, dataset: Dataset, where: Where | None = None) -> Consensus:
        own = self.prepared(dataset, where)
        with np.errstate(all="ignore"):
            posteriors = tuple(model.infer(own.corpus, each) for model, each in self.layers(own))
        if not all(np.isfinite(each.marginals).all() for each in posteriors):
            raise DataError("the model's weights overflow on this input", "train it again")
        self.counts["unknown"] += int((~posteriors[0].known).sum())
        if self.use_votes:
            self._count_votes(dataset)
            self._count_off_scale(own.layers[0])
        return Consensus(own, posteriors)

    def notes(self) -> list[str]:
        notes, used = [], self.model.encoder
        if self.encoder and used and self.encoder.fingerprint != used.fingerprint:
            notes.append(
                f"the files of {self.encoder.name!r} differ from those of the model's encoder "
                f"{used.name!r}; unless the weights are the same, the labels are worthless"
            )
        if count := self.counts["answers"]:
            notes.append(
                f"{counted(count, 'answer')} in the input counted as votes; "
                "for gold labels, pass --ignore-votes"
            )
        if new := sorted(self.voters - {*self.model.annotators, *self.config.run.trust}):
            notes.append(
                f"{counted(len(new), 'new annotator')} taken to be average: {listed(new, most=5)}"
            )
        if (count := self.counts["measurements"]) and self.model.words is None:
            notes.append(
                f"{counted(count, 'measurement')} ignored; this model learns from them only when "
                "they are given to train"
            )
        if count := self.counts["off scale"]:
            grades = self.model.labels.types
            notes.append(
                f"{counted(count, 'rating')} outside the model's scale of {grades[0]} to "
                f"{grades[-1]}; --missing leaves out a slip, or a code for no answer"
            )
        if count := self.counts["unknown"]:
            notes.append(f"{counted(count, 'item')} left unlabelled: no vote, and no text to read")
        if self.counts["flattened"]:
            notes.append("tags cannot show the model's nested spans; give texts to get them all")
        return notes

    def _count_votes(self, dataset: Dataset) -> None:
        voters = np.flatnonzero(np.bincount(dataset.layers[0].votes.annotator)).tolist()
        named = {dataset.annotators[each] for each in voters}
        self.voters |= named - dataset.anonymous - dataset.layers[0].experts
        self.counts["answers"] += len(dataset.answer_starts()) - 1
        self.counts["measurements"] += len(dataset.measurements)

    def _count_off_scale(self, evidence: Evidence) -> None:
        if known := self.model.labels.values:
            given = np.array(evidence.labels.values)[evidence.votes.label]
            self.counts["off scale"] += int(((given < known[0]) | (given > known[-1])).sum())

    def _corpus(self, dataset: Dataset) -> Corpus:
        corpus, used = dataset.corpus, self.model.encoder
        is_tagger = self.model.task.is_sequence
        # Other kinds of answer shape the tokens: a span's edge cuts one, and would give it away.
        if not self.use_votes and not (is_tagger and dataset.task is TOKENS):
            texts = [corpus.text(item) for item in range(len(corpus))]
            tokens = tokenise([text or "" for text in texts]) if is_tagger else None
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
