"""The kinds of query that suit the settings, the data and the method."""

from collections.abc import Iterable

from crowdtk.config import Config
from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError
from crowdtk.select.settings import Kind, SelectSettings
from crowdtk.tasks import TASKS


def kinds_to_ask(dataset: Dataset, config: Config, settings: SelectSettings) -> frozenset[Kind]:
    corpus, kinds = dataset.corpus, set(settings.ask)
    has_text = corpus.tokens is not None or corpus.texts is not None
    if settings.items:
        if kinds and "items" not in kinds:
            raise UsageError("--item asks about items, which --ask rules out", "leave one out")
        return frozenset(["items"])
    possible = dataset.task.selection.kinds
    if lacking := sorted(kinds.difference(possible)):
        cause = f"the task {dataset.task} has no questions about {lacking[0]}"
        raise UsageError(cause, f"use --ask {' or '.join(possible)}")
    if "words" in kinds and not has_text:
        raise UsageError("no item has a text to take words from", "add the texts as an INPUT")
    if not kinds:
        kinds.add("items")
        if has_text and "measurements" in config.method_for(dataset.task).uses:
            kinds.add("words")
        if settings.strategy == "paper":
            kinds.add("proportions")
    return frozenset(each for each in kinds if each in possible)


def unused_answers(config: Config, kinds: Iterable[Kind]) -> list[str]:
    """A note, if the method would learn nothing from some of these kinds of query."""
    method = config.run.method
    if set(kinds) <= {"items"} or any(
        "measurements" in t.methods[method].uses for t in TASKS.values() if method in t.methods
    ):
        return []
    return [f"{method} will ignore the answers about words and proportions; auto can use them"]
