"""Finds a trained model's attributes in new text, without spelling out any attribute's name.

The names are taken apart once, into the values of each view. A word is then one id a view, worked
out when it is first met, and all the rest is array look-ups.
"""

from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, islice, pairwise
from typing import NamedTuple

import numpy as np

from crowdtk.data.corpus import Tokens
from crowdtk.numeric.arrays import Ints
from crowdtk.text.features import (
    BIAS,
    EDGE,
    NO_FEATURE,
    VIEWS,
    Atom,
    compacted,
    parse_template,
    word_at,
)

_REMEMBERED_WORDS = 1 << 17
_MAX_READINGS = 256  # of one attribute whose words hold the separator


class _Template(NamedTuple):
    """A trie over the atoms' values. Node and value 0 stand for any that the model lacks."""

    atoms: tuple[Atom, ...]
    views: tuple[int, ...]  # each atom's column of view ids
    edges: list[Ints]  # for each atom after the first: sorted keys, node << 32 | value
    attribute: Ints  # [last nodes] the final entry is always NO_FEATURE


class AttributeIndex:
    def __init__(self, templates: Sequence[str], attributes: Sequence[str]) -> None:
        readings: dict[str, list[tuple[int, str]]] = {name: [] for name in (BIAS, *templates)}
        for index, name in enumerate(attributes):
            template, _, value = name.partition("=")
            readings.get(template, []).append((index, value))
        self._bias = next((index for index, _ in readings.pop(BIAS)), NO_FEATURE)
        self._values: dict[tuple[str, int], dict[str, int]] = {}
        self._templates = [self._compiled(*each) for each in readings.items()]
        views = [(VIEWS[view], length, ids.get) for (view, length), ids in self._values.items()]
        self._edge = array("i", [ids.get(EDGE, 0) for ids in self._values.values()]).tobytes()

        @lru_cache(_REMEMBERED_WORDS)
        def view_ids(word: str) -> bytes:
            return array("i", [find(view(word, size), 0) for view, size, find in views]).tobytes()

        self._view_ids = view_ids

    def ids(self, tokens: Tokens) -> Ints:
        """[tokens, 1 + templates] Each token's attributes, as `learn_features` gives them."""
        tokens = compacted(tokens)
        packed = b"".join([*map(self._view_ids, tokens.words), self._edge])
        ids = np.frombuffer(packed, np.intc).reshape(len(tokens.words) + 1, len(self._values)).T
        offsets = {atom.offset for template in self._templates for atom in template.atoms}
        words = {offset: word_at(tokens, offset).astype(np.intp) for offset in offsets}
        found = np.empty((1 + len(self._templates), len(tokens.word)), np.int32)
        found[0] = self._bias
        for row, (atoms, views, edges, attribute) in zip(found[1:], self._templates, strict=True):
            if not edges:
                row[:] = attribute.take(ids[views[0]], mode="clip")[words[atoms[0].offset]]
                continue
            node, *values = (
                ids[view][words[atom.offset]] for atom, view in zip(atoms, views, strict=True)
            )
            for keys, value in zip(edges, values, strict=True):
                key = node.astype(np.int64) << 32 | value
                node = np.searchsorted(keys, key, "right") - 1
                node *= keys[node] == key
            row[:] = attribute[node]
        return np.ascontiguousarray(found.T)

    def _compiled(self, template: str, named: list[tuple[int, str]]) -> _Template:
        atoms = parse_template(template)
        own = [self._values.setdefault((atom.view, atom.length), {}) for atom in atoms]
        rows = [(index, parts) for index, name in named for parts in _readings(name, len(atoms))]
        node, *values = (
            np.array([ids.setdefault(parts[at], len(ids) + 1) for _, parts in rows], np.int64)
            for at, ids in enumerate(own)
        )
        edges = []
        for value in values:
            keys, node = np.unique(np.append(node << 32 | value, 0), return_inverse=True)
            edges.append(keys)
            node = node[:-1]
        attribute = np.full(node.max(initial=0) + 2, NO_FEATURE, np.int32)
        attribute[node] = [index for index, _ in rows]
        views = tuple(list(self._values).index((atom.view, atom.length)) for atom in atoms)
        return _Template(atoms, views, edges, attribute)


def _readings(name: str, n_atoms: int) -> Iterator[Sequence[str]]:
    """The ways to cut an attribute's value into one part an atom. Nearly always there is one."""
    parts = name.split("|") if n_atoms > 1 else [name]
    if len(parts) == n_atoms:
        yield parts
        return
    for cuts in islice(combinations(range(1, len(parts)), n_atoms - 1), _MAX_READINGS):
        yield ["|".join(parts[start:end]) for start, end in pairwise((0, *cuts, len(parts)))]
