"""All the CoNLL files of a run, which may be a file or a folder for each annotator."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

from crowdtk.data.answer_table import GOLD_NAME
from crowdtk.reading.conll import crowd, universal
from crowdtk.reading.conll.copies import Copy, single_column
from crowdtk.reading.conll.matching import match
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File


def read_files(
    files: Sequence[tuple[File, str]], collector: Collector, is_alone: bool, one_author: bool
) -> None:
    """Each file comes with its format. With `one_author`, as for gold, each is a document.

    A file that `is_alone`, the run's only input, is read as a crowd's even with one column.
    """
    copies = []
    for file, name in files:
        if name == "conllu":
            copies.append(Copy(file, name, list(universal.sentences(file, collector.settings))))
        elif not is_alone and (copy := single_column(file, collector)) is not None:
            copies.append(copy)
        else:
            collector.begin(file, name)
            crowd.read(file, collector)
    for copy in copies:
        if all(each.item for each in copy.sentences):
            collector.begin(copy.file, copy.format)
            for answer in copy.sentences:
                collector.add(answer)
    unnamed = [copy for copy in copies if not all(each.item for each in copy.sentences)]
    _add_matched(_documents(unnamed, one_author), collector)


def _add_matched(documents: dict[str, list[Copy]], collector: Collector) -> None:
    for title, document in sorted(documents.items()):
        for copy, sentences in match(document):
            collector.begin(copy.file, copy.format, is_matched=True)
            for number, answer in sentences:
                if len(documents) > 1:
                    answer.item = f"{title}-{number + 1}"
                    collector.add(answer)
                else:
                    collector.numbered = number
                    collector.add_next(answer)


def _documents(copies: list[Copy], one_author: bool) -> dict[str, list[Copy]]:
    """The copies of each document, by its title.

    Where file names recur, the layout is annotator/document or document/annotator, and the
    texts tell which. Otherwise all sentences are matched as one document.
    """
    if not copies:
        return {}
    if len(copies) > 1 and all(GOLD_NAME.fullmatch(copy.file.folder) for copy in copies):
        one_author = one_author or _likeness({"": copies}) < 0.5
    by_stem = _grouped(copies, lambda file: file.stem)
    if len(by_stem) == len(copies):
        return by_stem if one_author else {"": copies}
    if one_author:
        by_folder = _grouped(copies, lambda file: file.folder)
        by_path = _grouped(copies, lambda file: f"{file.folder}/{file.stem}")
        return by_folder if len(by_folder) == len(copies) else by_path
    return max(by_stem, _grouped(copies, lambda file: file.folder), key=_likeness)


def _grouped(copies: list[Copy], title: Callable[[File], str]) -> dict[str, list[Copy]]:
    groups = defaultdict(list)
    for copy in copies:
        groups[title(copy.file)].append(copy)
    return groups


def _likeness(documents: dict[str, list[Copy]]) -> float:
    """How much of their vocabulary the copies in a group share, on average."""
    shares = [
        len(one & other) / len(one | other)
        for group in documents.values()
        for one, other in pairwise(set(copy.tokens) for copy in group)
    ]
    return sum(shares) / len(shares) if shares else 0.5
