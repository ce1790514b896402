"""The lines of a CoNLL file as numbered fields."""

from typing import NamedTuple

import numpy as np

from crowdtk.numeric.arrays import Ints

IRREGULAR = -1  # the width of a line that needs a closer look

# Comments, indented lines, tabs beside spaces or other tabs, and rare kinds of white space.
_IRREGULAR_LINE = r"^[# \t]|\t\t|\t.* | .*\t|[\v\f]"


class Fields(NamedTuple):
    codes: Ints  # every field of every regular line, as an index into `words`
    widths: Ints  # [lines]
    words: list[str]


def split_words(block: bytes) -> Fields:
    """Split lines, which end in a line feed, at runs of spaces and tabs."""
    import pyarrow.compute as pc

    from crowdtk.numeric.arrow import from_numpy, from_texts, to_numpy

    lines = pc.split_pattern(from_texts([block.decode()]), "\n").flatten()[:-1]
    lines = pc.ascii_rtrim(lines, " \t")
    is_irregular = to_numpy(pc.match_substring_regex(lines, _IRREGULAR_LINE))
    is_split = ~is_irregular & (to_numpy(pc.binary_length(lines)) > 0)
    fields = pc.ascii_split_whitespace(lines.filter(from_numpy(is_split)))
    widths = np.where(is_irregular, IRREGULAR, 0).astype(np.int32)
    widths[is_split] = to_numpy(pc.list_value_length(fields))
    numbered = fields.flatten().dictionary_encode()
    return Fields(to_numpy(numbered.indices), widths, numbered.dictionary.to_pylist())
