"""Token tags as CoNLL, with one column for each annotator."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import BinaryIO

from crowdtk.data.account import listed
from crowdtk.data.answers import Answer
from crowdtk.errors import DataError
from crowdtk.reading.conll.sentences import COMMENT, UNSEEN_TAG
from crowdtk.tasks.tokens.answer import Tags
from crowdtk.writing.output import Output
from crowdtk.writing.outputs import only_question
from crowdtk.writing.settings import OutputSettings

_BLANK_TOKEN = re.compile(r"\n *\t")


def write_questions(outputs: Sequence[Output], stream: BinaryIO, settings: OutputSettings) -> None:
    output = only_question(outputs)
    if settings.comments:
        stream.write("".join(f"# {key} = {text}\n" for key, text in output.notice.items()).encode())
    else:
        output.notes.extend(_lost_with_comments(output))
    header = None
    for item, group in groupby(output.answers, lambda answer: answer.item):
        answers = list(group)
        if not (tokens := answers[0].tokens):
            output.notes.append("items without tokens were left out, since CoNLL cannot hold them")
            continue
        comments = f"# id = {_one_line(item)}\n" if settings.comments else ""
        if not settings.comments and output.annotators:
            given = {answer.annotator: answer for answer in answers}  # a column each, by position
            if len(given) < len(answers):
                cause = f"an annotator has several answers to item {item!r}"
                raise DataError(cause, "keep CoNLL's comments, or use --to jsonl")
            answers = [given.get(name) or Answer(item) for name in output.annotators]
        elif output.annotators:
            names = [answer.annotator or output.annotators[0] for answer in answers]
            comments += "" if names == header else f"# annotators = {_joined(names)}\n"
            header = names
        stream.write(f"{comments}{_token_lines(item, tokens, answers)}\n\n".encode())


def _lost_with_comments(output: Output) -> list[str]:
    lost = [f"{key} = {text}" for key, text in output.notice.items()]
    if output.annotators[1:]:
        lost.append(f"the columns are {listed(output.annotators)}")
    return [f"without comments, the file does not say: {each}" for each in lost]


def _token_lines(item: str, tokens: Sequence[str], answers: list[Answer]) -> str:
    given = (each.value.tags if isinstance(each.value, Tags) else None for each in answers)
    columns = (
        [UNSEEN_TAG if tag is None else tag for tag in tags or [None] * len(tokens)]
        for tags in given
    )
    text = "\n".join(map("\t".join, zip(tokens, *columns, strict=True)))
    breaks = text.count("\n") + text.count("\r") + 1
    is_whole = (breaks, text.count("\t")) == (len(tokens), len(tokens) * len(answers))
    if not is_whole or _BLANK_TOKEN.search("\n" + text) or COMMENT.match(text):
        cause = f"item {item!r} has a token that is blank, or holds a tab, line break or comment"
        raise DataError(cause, "CoNLL cannot hold that; use --to jsonl")
    return text


def _one_line(name: str) -> str:
    if "\t" in name or "\n" in name or "\r" in name:
        remedy = "CoNLL cannot hold that; use --to jsonl"
        raise DataError(f"{name!r} holds a tab or line break", remedy)
    return name


def _joined(names: list[str]) -> str:
    """Names that hold a space or end in a comma are each put after a tab."""
    if all(len(_one_line(name).split()) == 1 and name[-1] != "," for name in names):
        return " ".join(names)
    return "".join(f"\t{_one_line(name)}" for name in names)
