"""The compiled kernel against its Python twin and the csv module."""

import csv
import io
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtk.reading.sources import splitting, table_grid

pytestmark = pytest.mark.skipif(splitting.kernel is None, reason="the kernel is not built")

# Words on both sides of the lengths at which the kernel changes its keys.
WORDS = ["a", "é", "abcdefgh", "abcdefghi", "abcdefghijklmnop", "abcdefghijklmnopq"]


def blocks(*marks):
    return st.lists(st.sampled_from([*WORDS, *marks]), max_size=30).map("".join)


@settings(max_examples=100)
@given(blocks(" ", "\t", "\n", "#", "\xa0"))
def test_words(text):
    block = f"{text}\n".encode()
    compiled = splitting.split_words(block)
    with mock.patch.object(splitting, "kernel", None):
        twin = splitting.split_words(block)
    assert [list(each) for each in compiled] == [list(each) for each in twin]


@settings(max_examples=100)
@given(
    blocks(",", "\t", "\n", "\r\n", "\r", " ", '"', '"a""b"'), st.sampled_from(",\t"), st.booleans()
)
def test_cells(text, delimiter, quoted):
    compiled, twin = splitting.CellNumbers([2, 0]), splitting.CellNumbers([2, 0])
    found = compiled.of_block(text.encode(), delimiter, quoted)
    if found is None:
        assert '"' in text or "\r" in text.replace("\r\n", "")
        return
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    dialect = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": delimiter != "\t"}
    expected = twin.of_rows(list(csv.reader(io.StringIO(text, newline=""), strict=True, **dialect)))
    assert [each.tolist() for each in found] == [each.tolist() for each in expected]
    assert compiled.words == twin.words


def test_a_table_reads_alike_when_the_kernel_gives_up_midway(write, load, monkeypatch):
    rows = [f"an item with a long id {at % 700},a{at // 700},x{at % 3}\n" for at in range(2100)]
    rows.insert(1500, 'last,a0,"two\nlines"\n')
    path = write("v.csv", "item,annotator,label\n" + "".join(rows))
    monkeypatch.setattr(table_grid, "BLOCK_BYTES", 4096)
    mixed = load(path)
    monkeypatch.setattr(splitting, "kernel", None)
    assert (mixed.items, mixed.votes) == (load(path).items, load(path).votes)
    assert len(mixed.votes) == 2101
