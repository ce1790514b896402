"""CoNLL files that are each one annotator's copy of a document."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.labels import split_tag
from crowdtk.errors import Source
from crowdtk.numeric.arrays import offsets
from crowdtk.reading.conll.columns import choose
from crowdtk.reading.conll.sentences import UNSEEN_TAG, Parser
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File
from crowdtk.tasks.tokens.answer import Tags


@dataclass(frozen=True, eq=False)
class Copy:
    file: File
    format: str
    sentences: list[Answer]

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return tuple(token for each in self.sentences for token in each.tokens or ())

    @cached_property
    def lengths(self) -> tuple[int, ...]:
        return tuple(len(each.tokens or ()) for each in self.sentences)

    def phrases(self) -> set[int]:
        """Its runs of three words, by which other copies are recognised."""
        return set(map(hash, zip(self.tokens, self.tokens[1:], self.tokens[2:], strict=False)))


def single_column(file: File, collector: Collector) -> Copy | None:
    """The file as one annotator's; None if it is a crowd's, or has no tags."""
    parser, columns, answers = Parser(file), None, []
    unseen = (UNSEEN_TAG, *collector.settings.missing)
    for block in parser.blocks():
        if any(block.headers):
            return None
        columns = columns or choose(parser, block, collector.settings, among_copies=True)
        label = columns.token + 1 if columns.label is None else columns.label
        if block.widths.min() <= label or (columns.label is None and block.widths.max() > 2):
            return None
        words = np.array(block.words, object)
        tokens = words[block.cell[block.first + columns.token]].tolist()
        tags = words[block.cell[block.first + label]].tolist()
        bounds = pairwise(offsets(block.lengths).tolist())
        for item, line, (start, end) in zip(block.ids, block.lines.tolist(), bounds, strict=True):
            said = [None if tag in unseen else tag for tag in tags[start:end]]
            answers.append(
                Answer(
                    item or "", tokens=tokens[start:end], value=Tags(said), source=file.source(line)
                )
            )
    for answer in answers:
        _drop_blank_tokens(answer, file, collector)
    return Copy(file, "conll", [answer for answer in answers if answer.tokens])


def _drop_blank_tokens(answer: Answer, file: File, collector: Collector) -> None:
    """Remove the lines that have a tag and no token. A span that began there begins below."""
    tokens, tags = list(answer.tokens or ()), [*(answer.value or Tags()).labels(), None]
    first_line = (answer.source or Source(file.name)).line or 0
    for at in (at for at, token in enumerate(tokens) if not token):
        collector.account.repair(
            "lines with a tag but no token dropped", file.source(first_line + at)
        )
        here, following = (split_tag(tag or "") for tag in tags[at : at + 2])
        if here and here[0] == "B" and following == ("I", here[1]):
            tags[at + 1] = tags[at]
    answer.tokens = [token for token in tokens if token]
    answer.value = Tags([tag for token, tag in zip(tokens, tags, strict=False) if token])
