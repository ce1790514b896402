"""A request for more annotation, in the words and with the options that an annotator sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from crowdtk.data.answers import Answer, Span
from crowdtk.data.dataset import Dataset
from crowdtk.data.labels import tag_spans
from crowdtk.data.layers import LayeredDataset
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, TOKENS, Task
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tools.imports import labels_of, spans_of
from crowdtk.tools.subjects import FIELD, KINDS, QUESTION_FIELD, Subject

_SHARES = tuple(f"{percent}%" for percent in range(0, 101, 5))
_HINTS = ("guess", "gain")
_INSTRUCTIONS = {
    CLASSES: "Choose a label.",
    CHOICES: "Choose every label that applies.",
    RATINGS: "Choose a grade.",
}


@dataclass
class Prompt:
    """One question about one subject. Its guess has the text, and the tokens if there are any."""

    subject: Subject
    dataset: Dataset
    wording: str
    options: Sequence[str]
    guess: Answer
    gain: float | str  # empty where it is unknown or hidden
    ask: list[str] = field(default_factory=list)

    def notes(self) -> dict[str, Any]:
        """What the annotator and the project manager may want to see beside the text."""
        text, spans = self.guess.text or "", spans_of(self.guess) or ()
        guessed = labels_of(self.guess) or [
            f"{text[start:end]} ({to})" for start, end, to, _ in spans
        ]
        notes = {"question": self.wording, "guess": ", ".join(guessed), "gain": self.gain}
        return notes | {"ask": ", ".join(self.ask)}

    def marks(self) -> dict[str, str]:
        """The fields by which an answer finds its way back."""
        question = self.dataset.question
        return {FIELD: str(self.subject)} | ({QUESTION_FIELD: question} if question else {})

    def kept(self) -> dict[str, Any]:
        """The user's own fields, from --keep-columns."""
        item = self.subject.name if self.subject.kind == "item" else ""
        own = self.dataset.kept_fields(item) or {}
        return {name: "" if value is None else value for name, value in own.items()}


def prompts(
    requests: Sequence[Mapping[str, Any]], datasets: Sequence[Dataset], blind: bool
) -> list[Prompt]:
    """Where several annotators are asked the same, they share a prompt and `ask` lists them."""
    wanted = {request.get("item") for request in requests}
    by_question = {
        each.question: (
            each,
            {item: at for at, item in enumerate(each.corpus.ids) if item in wanted},
        )
        for each in datasets
    }
    found: dict[tuple[Subject, str | None], Prompt] = {}
    for request in requests:
        key = _subject(request), request.get("question", datasets[0].question)
        if key not in found:
            shown = {name: request[name] for name in request.keys() - (_HINTS if blind else ())}
            found[key] = _prompt(key[0], shown, *by_question[key[1]])
        if request.get("annotator"):
            found[key].ask.append(request["annotator"])
    return list(found.values())


def _subject(request: Mapping[str, Any]) -> Subject:
    kind = next(kind for kind in KINDS if kind in request)
    name = request.get("label", request[kind]) if kind == "proportion" else request[kind]
    return Subject(kind, str(name))


def _prompt(
    subject: Subject, request: Mapping[str, Any], dataset: Dataset, position: Mapping[str, int]
) -> Prompt:
    kind, name = subject
    corpus, guess, options = dataset.corpus, request.get("guess"), dataset.label_names
    guessed = Answer(name, text=name)
    wording = _wording(subject, dataset.task)
    if kind == "item":
        guessed.text = corpus.text(position[name])
        if dataset.task is TOKENS and corpus.tokens is not None:
            guessed.tokens = corpus.tokens.of_item(position[name])
            guessed.text = " ".join(guessed.tokens)
    elif kind == "proportion":
        guessed.text, options = wording, _SHARES
        guess = None if guess is None else _SHARES[round(guess * (len(_SHARES) - 1))]
    elif request.get("text"):
        wording += f" For example: {request['text']}"
    if guess is not None and dataset.task.is_sequence and kind != "proportion":
        guessed.value = TextSpans(_guessed_spans(guess, name, guessed.tokens, dataset))
    elif guess is not None:
        guessed.value = Choices(guess if isinstance(guess, list | tuple) else [str(guess)])
    wording = f"{dataset.question}: {wording}" if dataset.question else wording
    return Prompt(subject, dataset, wording, options, guessed, request.get("gain", ""))


def _wording(subject: Subject, task: Task) -> str:
    kind, name = subject
    if kind == "proportion":
        return f"What share of all the items should have the label {name}?"
    if kind == "item":
        return _INSTRUCTIONS.get(task, "Mark everything that has a label.")
    if task.is_sequence:  # "unmarked" comes back as O, which cuts the phrase out of longer spans
        return (
            f"Mark the whole {kind} with its usual label, or with that of the longer span that it "
            "is usually part of. Leave it unmarked only if it is usually outside every span."
        )
    return f"Which label does a text with this {kind} usually have?"


def _guessed_spans(
    guess: Any, name: str, tokens: Sequence[str] | None, dataset: Dataset
) -> list[Span]:
    if isinstance(guess, str):
        return [Span(0, len(name), guess)] if guess in dataset.label_names else []
    if tokens is None:
        return [Span(each["start"], each["end"], each["label"]) for each in guess]
    edges = spaced_edges(tokens)
    assert isinstance(dataset, LayeredDataset)
    if not dataset.evidence.labels.has_spans:
        return [Span(*edge, tag) for edge, tag in zip(edges, guess, strict=True) if tag]
    return [Span(edges[first][0], edges[last - 1][1], to) for first, last, to in tag_spans(guess)]


def spaced_edges(tokens: Sequence[str]) -> list[tuple[int, int]]:
    """Where each token lies once they are joined by spaces."""
    ends = accumulate(len(token) + 1 for token in tokens)
    return [(end - 1 - len(token), end - 1) for token, end in zip(tokens, ends, strict=True)]
