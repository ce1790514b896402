"""The columns that hold millions of cells as numbers."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtk.data.table_columns import NameColumn, Numbering, constant, is_constant, stacked
from crowdtk.reading.sources.splitting import split_words

RUNS = st.lists(st.tuples(st.booleans(), st.integers(0, 1), st.integers(0, 3)), min_size=1)


@settings(max_examples=100)
@given(RUNS)
def test_stacked_runs_keep_their_cells_and_one_constant_takes_no_memory(runs):
    columns = [(constant if lazy else np.repeat)(value, size) for lazy, value, size in runs]
    column = stacked(columns)
    assert column.tolist() == [value for _, value, size in runs for _ in range(size)]
    if all(lazy for lazy, _, _ in runs) and len(set(column.tolist())) == 1:
        assert is_constant(column)


def test_a_column_of_names_adds_only_those_that_a_row_has():
    names, column = Numbering(b=0), NameColumn(np.array([3, -1, 0, 2]), ["a", "unused", "b", "a"])
    assert (column.numbers_in(names).tolist(), list(names)) == ([1, -1, 1, 0], ["b", "a"])


def test_words_that_differ_only_in_one_byte_or_in_size_get_their_own_numbers():
    words = ["a" * size for size in range(1, 40)]
    words += [f"{word[:at]}b{word[at + 1 :]}" for word in words for at in range(len(word))]
    assert split_words(f"{' '.join(words * 2)}\n".encode()).words == words
