"""The vocabulary in which the model file's schema is written.

A field turns a value into plain data (JSON's types and numpy arrays) with `dump`, and back with
`load`, which checks everything. The schema alone decides what is built, so a file runs no code.

A shape such as "attributes + dimensions, 2 * types" has one expression per axis. The sizes
`labels`, `types`, `annotators` and `dimensions` (the encoder's, or 0) are given. Any other name
takes its size where it first stands alone, and holds for the fields after it.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, ClassVar, NoReturn, Protocol

import numpy as np
from scipy.sparse import csr_array


class InconsistentError(Exception):
    """Stored values that do not make a model."""


class UnknownPartError(Exception):
    """A kind, field or option that this release does not have."""


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise InconsistentError(otherwise)


@dataclass(frozen=True)
class Place:
    """Where in the file a value lies, and the named sizes that are known there."""

    path: str
    sizes: dict[str, int]

    def at(self, name: str) -> "Place":
        return replace(self, path=f"{self.path}.{name[:60]}")

    def refuse(self, fault: str) -> NoReturn:
        raise InconsistentError(f"{self.path} {fault}")

    def expect(self, plain: Any, kind: type) -> Any:
        if type(plain) is not kind:
            self.refuse(f"is no {kind.__name__}")
        return plain

    def size(self, expression: str) -> int:
        return sum(
            math.prod(int(name) if name.isdigit() else self.sizes[name] for name in product)
            for product in (term.split(" * ") for term in expression.split(" + "))
        )

    def check_shape(self, shape: tuple[int, ...], declared: str) -> None:
        axes = declared.split(", ")
        for axis, size in zip(axes, shape, strict=False):
            if axis.isidentifier():
                self.sizes.setdefault(axis, size)
        if len(axes) != len(shape) or tuple(map(self.size, axes)) != shape:
            self.refuse(f"is not of shape [{declared}]")


class Field(Protocol):
    def dump(self, value: Any) -> Any: ...

    def load(self, plain: Any, place: Place) -> Any: ...


@dataclass(frozen=True)
class Number:
    """A finite float, within the bounds if there are any."""

    least: float = -math.inf
    most: float = math.inf
    kind: ClassVar[type] = float

    def dump(self, value: Any) -> Any:
        return self.kind(value)  # it may be one of numpy's

    def load(self, plain: Any, place: Place) -> Any:
        if not (self.least <= place.expect(plain, self.kind) <= self.most and abs(plain) < 1e308):
            place.refuse("is out of range")
        return plain


class Integer(Number):
    kind = int


class Flag(Number):
    kind = bool


class Text:
    def dump(self, value: str) -> Any:
        return value

    def load(self, plain: Any, place: Place) -> Any:
        return place.expect(plain, str)


class Option:
    """One of some strings, or of some things that a string names, such as tasks."""

    def __init__(self, *options: object) -> None:
        self.options = {self.dump(each): each for each in options}

    def dump(self, value: object) -> Any:
        return value.value if isinstance(value, Enum) else str(value)

    def load(self, plain: Any, place: Place) -> Any:
        if place.expect(plain, str) not in self.options:
            raise UnknownPartError(f"{place.path} {plain[:60]!r}")
        return self.options[plain]


@dataclass(frozen=True)
class Names:
    """A tuple of strings. Features come by the million, so they are checked in bulk."""

    shape: str | None = None

    def dump(self, value: tuple[str, ...]) -> Any:
        return list(value)

    def load(self, plain: Any, place: Place) -> Any:
        if not set(map(type, place.expect(plain, list))) <= {str}:
            place.refuse("is no list of strings")
        if self.shape is not None:
            place.check_shape((len(plain),), self.shape)
        return tuple(plain)


@dataclass(frozen=True)
class FloatArray:
    """Finite numbers, in the precision that they have. It loads as a read-only view."""

    shape: str
    least: float = -math.inf
    number_types: ClassVar[tuple[str, ...]] = ("<f8", "<f4")

    def dump(self, value: Any) -> Any:
        own = np.asarray(value).dtype.newbyteorder("<").str
        return np.asarray(value, own if own in self.number_types else self.number_types[0])

    def load(self, plain: Any, place: Place) -> Any:
        if place.expect(plain, np.ndarray).dtype.str not in self.number_types:
            place.refuse("holds the wrong type of number")
        place.check_shape(plain.shape, self.shape)
        if not np.isfinite(plain).all():
            place.refuse("holds NaN or infinity")
        if plain.size and plain.min() < self.least:
            place.refuse("is out of range")
        return plain


class BoolArray(FloatArray):
    number_types = ("|b1",)


@dataclass(frozen=True)
class IntArray(FloatArray):
    """With `below`, indices into an axis of that size."""

    below: str | None = None
    number_types = ("<i8", "<i4")

    def load(self, plain: Any, place: Place) -> Any:
        array = super().load(plain, place)
        if self.below is not None and ((array < 0) | (array >= place.size(self.below))).any():
            place.refuse(f"is no index into {self.below}")
        return array


@dataclass(frozen=True)
class SparseArray:
    """A scipy `csr_array` of floats."""

    shape: str
    least: float = -math.inf

    def dump(self, value: Any) -> Any:
        matrix = csr_array(value, copy=True)
        matrix.sum_duplicates()
        return self._parts().dump(matrix)

    def load(self, plain: Any, place: Place) -> Any:
        parts = Scoped(self._parts()).load(plain, place)
        place.check_shape(parts["shape"], self.shape)
        # Copies, since scipy sorts in place.
        arrays = tuple(parts[name].copy() for name in ("data", "indices", "indptr"))
        try:
            matrix = csr_array(arrays, parts["shape"])
            matrix.check_format()
        except ValueError:
            place.refuse("is no sparse matrix")
        return matrix

    def _parts(self) -> "Record":
        return Record(
            dict,
            shape=ListOf(Integer(0, 2**62), "2"),
            data=FloatArray("sparse_cells", self.least),
            indices=IntArray("sparse_cells"),
            indptr=IntArray("sparse_bounds"),
        )


@dataclass(frozen=True)
class OrNone:
    field: Field

    def dump(self, value: Any) -> Any:
        return None if value is None else self.field.dump(value)

    def load(self, plain: Any, place: Place) -> Any:
        return None if plain is None else self.field.load(plain, place)


@dataclass(frozen=True)
class Scoped:
    """Keeps the sizes that a field names to itself, so that one record can serve twice."""

    field: Field

    def dump(self, value: Any) -> Any:
        return self.field.dump(value)

    def load(self, plain: Any, place: Place) -> Any:
        return self.field.load(plain, replace(place, sizes=dict(place.sizes)))


@dataclass(frozen=True)
class ListOf:
    """A tuple. Each member names its own sizes."""

    field: Field
    shape: str | None = None

    def dump(self, value: Any) -> Any:
        return [self.field.dump(each) for each in value]

    def load(self, plain: Any, place: Place) -> Any:
        members = place.expect(plain, list)
        if self.shape is not None:
            place.check_shape((len(members),), self.shape)
        return tuple(Scoped(self.field).load(each, place) for each in members)


@dataclass(frozen=True)
class MapOf:
    """A mapping from strings. Without a field, its values are any JSON, and are not checked."""

    field: Field | None = None

    def dump(self, value: Mapping[str, Any]) -> Any:
        field = self.field
        return {key: each if field is None else field.dump(each) for key, each in value.items()}

    def load(self, plain: Any, place: Place) -> Any:
        pairs = place.expect(plain, dict).items()
        if self.field is None:
            return plain
        return {key: Scoped(self.field).load(each, place.at(key)) for key, each in pairs}


class Record:
    """An object with these attributes, which `build` takes as keywords."""

    def __init__(self, build: Callable[..., Any], /, **fields: Field) -> None:
        self.build, self.fields = build, fields

    def dump(self, value: Any) -> Any:
        return {name: field.dump(getattr(value, name)) for name, field in self.fields.items()}

    def load(self, plain: Any, place: Place) -> Any:
        for name in sorted(place.expect(plain, dict).keys() - self.fields.keys()):
            raise UnknownPartError(f"the field {place.at(name).path}")
        for name in sorted(self.fields.keys() - plain.keys()):
            place.at(name).refuse("is missing")
        fields = self.fields.items()
        return self.build(**{name: each.load(plain[name], place.at(name)) for name, each in fields})


class OneOf:
    """One of several records, stored with the name of its kind."""

    def __init__(self, **kinds: Record) -> None:
        self.kinds = kinds

    def kind_of(self, value: Any) -> str:
        return next(name for name, each in self.kinds.items() if type(value) is each.build)

    def dump(self, value: Any) -> Any:
        kind = self.kind_of(value)
        return {"kind": kind, "model": self.kinds[kind].dump(value)}

    def load(self, plain: Any, place: Place) -> Any:
        kind = place.at("kind").expect(place.expect(plain, dict).get("kind"), str)
        if kind not in self.kinds:
            raise UnknownPartError(f"the kind of model {kind[:60]!r}")
        return self.kinds[kind].load(plain.get("model"), replace(place, path=kind))
