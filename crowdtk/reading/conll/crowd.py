"""Crowd CoNLL: the token, then a column for each annotator."""

from collections.abc import Iterator
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from crowdtk.data.answer_table import UNSEEN, AnswerColumns, AnswerValues
from crowdtk.data.table_columns import NameColumn
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints, offsets, ranges
from crowdtk.reading.conll.columns import ColumnChoice, choose
from crowdtk.reading.conll.sentences import UNSEEN_TAG, Parser, Sentences
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import BLOCK_BYTES, File
from crowdtk.tasks import TOKENS


class AnnotatorBlock(NamedTuple):
    file: File
    sentences: Sentences
    columns: ColumnChoice
    heading: tuple[str, ...] | None
    settings: InputSettings


def read(file: File, collector: Collector) -> None:
    for block in blocks(file, collector.settings):
        add_block(block, collector)


def blocks(
    file: File, settings: InputSettings, size: int = BLOCK_BYTES
) -> Iterator[AnnotatorBlock]:
    parser, columns = Parser(file), None
    for sentences in parser.blocks(size):
        columns = columns or choose(parser, sentences, settings)
        yield AnnotatorBlock(file, sentences, columns, parser.heading, settings)


def add_block(block: AnnotatorBlock, collector: Collector) -> None:
    file, sentences, columns, _, settings = block
    if (short := sentences.widths <= max(columns.token, columns.label or 0, *columns.voters)).any():
        source = file.source(int(sentences.lines[np.argmax(short)]))
        raise DataError("this sentence has fewer columns than the first", "add them", source)
    first_version = _add_tokens(block, collector)
    sentence, column, names = _answers(block)
    if set(names) == {"1"} and not any(sentences.headers):
        collector.account.unnamed.add("1")
    starts, size = offsets(sentences.lengths), sentences.lengths[sentence]
    rows = sentences.first[ranges(starts[sentence], starts[sentence + 1])]
    cell = sentences.cell[rows + np.repeat(column, size)]
    unseen = (UNSEEN_TAG, *settings.missing)
    codes = [UNSEEN if word in unseen else at for at, word in enumerate(sentences.words)]
    tag, annotator = np.array(codes, np.int32)[cell], NameColumn.of(names)
    if len(tag) and tag.min() == UNSEEN:
        saw = np.maximum.reduceat(tag, offsets(size)[:-1]) > UNSEEN
        tag = tag[np.repeat(saw, size)]
        sentence, annotator, size = sentence[saw], annotator.take(saw), size[saw]
    value = AnswerValues.of_labels(TOKENS, NameColumn(tag, sentences.words), size)
    lines = sentences.lines[sentence]
    collector.add_columns(AnswerColumns(first_version + sentence, annotator, value, lines))


def _add_tokens(block: AnnotatorBlock, collector: Collector) -> int:
    sentences = block.sentences
    if any(sentences.ids):
        collector.saw_ids()
    ids = [each or str(at) for at, each in enumerate(sentences.ids, collector.numbered + 1)]
    collector.numbered += len(ids)
    token = sentences.cell[sentences.first + block.columns.token]
    if "" in sentences.words and (is_blank := token == sentences.words.index("")).any():
        lines = ranges(sentences.lines, sentences.lines + sentences.lengths)
        source = block.file.source(int(lines[np.argmax(is_blank)]))
        raise DataError("this line has labels but no token", "add it, or remove the line", source)
    words = NameColumn(token, sentences.words)
    return collector.add_items(ids, sentences.lines, tokens=(sentences.lengths, words))


def _answers(block: AnnotatorBlock) -> tuple[Ints, Ints, list[str]]:
    """[answers] The sentence, the column and the annotator. An answer is one column of a sentence.

    A single column that was picked out has an empty name, and is named after the file.
    """
    _, sentences, columns, heading, settings = block
    count = len(sentences.widths)
    if columns.label is not None or columns.voters:
        picked = columns.voters or (columns.label or 0,)
        names = [heading[at] if heading else str(number) for number, at in enumerate(picked, 1)]
        names = names if columns.voters else [""]
        return np.repeat(np.arange(count), len(picked)), np.tile(picked, count), names * count
    answers = sentences.widths - (columns.token + 1)
    sentence = np.repeat(np.arange(count), answers)
    column = ranges(np.zeros_like(answers), answers) + columns.token + 1
    names = [str(number) for number in range(1, int(answers.max()) + 1)]
    names = list(heading[columns.token + 1 :]) if heading else names
    each = zip(sentences.headers, answers.tolist(), strict=True)
    names = list(chain.from_iterable(header or names[:width] for header, width in each))
    if not settings.wide_columns:
        return sentence, column, names
    is_wanted = np.isin(names, settings.wide_columns)
    return sentence[is_wanted], column[is_wanted], list(compress(names, is_wanted))
