"""The columns that hold millions of cells as numbers."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtk.reading.join.columns import Column
from crowdtk.reading.sources.splitting import split_words

STEPS = st.tuples(st.sampled_from(["append_all", "extend", "adopt"]), st.lists(st.integers(0, 9)))


@settings(max_examples=100)
@given(st.lists(STEPS, max_size=8), st.booleans())
def test_a_column_holds_its_cells_in_order_however_they_came(steps, is_read_between):
    column, expected = Column(), []
    for way, cells in steps:
        getattr(column, way)(cells if way == "append_all" else np.array(cells, np.int32))
        expected += cells
        assert len(column) == len(expected)
        assert not is_read_between or column.array().tolist() == expected
    assert column.array().tolist() == expected


def test_words_that_differ_only_in_one_byte_or_in_size_get_their_own_numbers():
    words = ["a" * size for size in range(1, 40)]
    words += [f"{word[:at]}b{word[at + 1 :]}" for word in words for at in range(len(word))]
    assert split_words(f"{' '.join(words * 2)}\n".encode()).words == words
