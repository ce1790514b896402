"""The resolved settings of a run: defaults < YAML < flags."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from functools import reduce
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from crowdtk.errors import DataError, Source, UsageError, suggest
from crowdtk.settings import Key, Step, fault, setting, updated
from crowdtk.tasks import METHODS, TASKS, Task
from crowdtk.tasks.interface.methods import Method

T = TypeVar("T")
ConfigFile = str | PathLike[str]

MAX_CONFIG_BYTES = 4 << 20
MAX_CONFIG_DEPTH = 20
_TOO_DEEP = f"nested over {MAX_CONFIG_DEPTH} deep"

# Each section's dataclass is named, not imported, so that a run loads only the code it uses.
SECTIONS = {
    **{name: kind for task in TASKS.values() for name, kind in task.sections.items()},
    "input": "crowdtk.reading.settings:InputSettings",
    "words": "crowdtk.text.matching:WordSettings",
    "simulate": "crowdtk.simulate.settings:SimulateSettings",
    "compare": "crowdtk.experiments.settings:CompareSettings",
    "select": "crowdtk.select.settings:SelectSettings",
    "output": "crowdtk.writing.settings:OutputSettings",
    "cluster": "crowdtk.cluster.settings:ClusterSettings",
    "report": "crowdtk.report.settings:ReportSettings",
}
_ALIASES = {alias: name for task in TASKS.values() for alias, name in task.section_aliases.items()}


@dataclass(frozen=True)
class RunSettings:
    """The top level of a config."""

    method: str = setting("auto", f"How to aggregate: {', '.join(METHODS)}.")
    seed: int = setting(
        0, "The seed for random choices. The same input and seed give the same bytes.", least=0
    )
    trust: tuple[str, ...] = setting((), "Annotators who are experts.")
    groups: Mapping[str, tuple[str, ...]] = setting(
        {}, "Families of annotators who share their mistakes, each with its members' names."
    )
    covers: Mapping[str, tuple[str, ...]] = setting(
        {}, "For annotators who were asked about only some labels or span types, those labels."
    )
    encoder: str | None = setting(None, "A pretrained encoder: its name on the hub, or a folder.")

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            words = re.findall("[a-z]{2,}", self.method.lower())
            meant = (name for name in METHODS if all(w in METHODS[name].lower() for w in words))
            remedy = suggest(next(meant, self.method) if words else self.method, METHODS)
            raise UsageError(f"unknown method {self.method!r}", remedy)


@dataclass(frozen=True)
class Config:
    """The top-level settings, and the sections that differ from their defaults."""

    run: RunSettings = field(default_factory=RunSettings)
    sections: Mapping[str, Any] = field(default_factory=dict)

    def named(self, path: str) -> Any:
        """A section, or with a dotted path a group of settings within one."""
        section, *groups = path.split(".")
        return reduce(getattr, groups, self.sections.get(section) or section_type(section)())

    def method_for(self, task: Task) -> Method:
        """The configured method, if the task has it."""
        if (name := self.run.method) not in task.methods:
            remedy = ", ".join(filter(None, [f"use {', '.join(task.methods)}", task.advice]))
            raise UsageError(f"{name} cannot label {task}, which this input holds", remedy)
        return task.methods[name]

    def section(self, kind: type[T]) -> T:
        """The section that the dataclass `kind` declares."""
        return next((each for each in self.sections.values() if type(each) is kind), None) or kind()

    def changed(self, given: Mapping[str, Any], home: Sequence[str] = ()) -> "Config":
        """This config with the nested values of `given`.

        A key without a section belongs to the first of the `home` sections, or to the method's,
        that declares it.
        """
        top = _names(RunSettings)
        run = updated(self.run, {key: given[key] for key in given if key in top}, "")
        sections = dict(self.sections)
        for key, value in _unaliased(given, run.method):
            if key in top:
                continue
            name = str(key) if key in SECTIONS else _owner(key, [*home, run.method])
            current = sections.get(name) or section_type(name)()
            values = value if key in SECTIONS else {key: value}
            sections[name] = updated(current, values, name, getattr(key, "source", None))
        return Config(run, sections)

    def resolved(self, *sections: str) -> dict[str, Any]:
        """Plain data for the top level, the method, every changed section and `sections`."""
        names = dict.fromkeys([*sections_of(self.run.method), *sections, *self.sections])
        return asdict(self.run) | {name: asdict(self.named(name)) for name in names}


def sections_of(method: str) -> list[str]:
    """The sections that hold the method's settings, for any task."""
    paths = (task.methods[method].section for task in TASKS.values() if method in task.methods)
    return list(dict.fromkeys(path.partition(".")[0] for path in paths if path))


def _unaliased(given: Mapping[str, Any], method: str) -> Iterator[tuple[str, Any]]:
    """Each section under its own name. What stands under the method's name comes last, and wins."""
    for key, value in sorted(given.items(), key=lambda pair: pair[0] == method):
        if isinstance(value, Mapping) and (moved := [k for k in value if f"{key}.{k}" in _ALIASES]):
            yield from ((_ALIASES[f"{key}.{each}"], value[each]) for each in moved)
            value = {inner: each for inner, each in value.items() if inner not in moved}
        yield _ALIASES.get(f"{method}.{key}", key), value


def section_type(section: str) -> type[Any]:
    kind: type[Any] = resolve_name(SECTIONS[section])
    return kind


def load_config(
    files: ConfigFile | Sequence[ConfigFile] | None = None,
    settings: Mapping[str, Any] | None = None,
    flags: Mapping[str, Any] | None = None,
    home: Sequence[str] = (),
) -> Config:
    """Resolve the config files or shipped names in their order, then `settings`, then `flags`.

    Both of those map dotted keys to values.
    """
    files = [files] if isinstance(files, str | PathLike) else files or []
    sources: list[Any] = [reduce(_merged, (_read(_locate(file)) for file in files), {})]
    for dotted in (settings, flags):
        sources += [_nested(key, value) for key, value in (dotted or {}).items()]
    # Bare keys belong to the method that finally runs, whichever source names it.
    config = Config()
    for given in sources:
        config = config.changed({key: given[key] for key in given if key == "method"})
    home = [*home, config.run.method]
    for given in sources:
        config = config.changed(given, home)
    return config


def _merged(earlier: Any, later: Any) -> Any:
    """Mappings merge key by key. Any other value replaces the earlier one."""
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    kept = {key: value for key, value in earlier.items() if key not in later}
    return kept | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def shipped_configs() -> dict[str, Path]:
    package = Path(__file__).parent
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def _names(kind: type[Any]) -> list[str]:
    return [each.name for each in fields(kind)]


def _owner(key: str, home: Sequence[str]) -> str:
    name, home = str(key).replace("-", "_"), [each for each in home if each in SECTIONS]
    for section in home:
        if name in _names(section_type(section)):
            return section
    keys = (key for each in SECTIONS for key in _dotted_keys(section_type(each)(), each))
    elsewhere = [key for key in keys if key.rpartition(".")[2] == name]
    near = [each for section in home for each in _names(section_type(section))]
    remedy = (
        f"did you mean {' or '.join(map(repr, elsewhere))}?"
        if elsewhere
        else suggest(name, [*_names(RunSettings), *SECTIONS, *dict.fromkeys(near)], most=40)
    )
    raise fault(f"unknown setting {key!r}", remedy, getattr(key, "source", None))


def _dotted_keys(settings: Any, path: str) -> Iterator[str]:
    for name in _names(type(settings)):
        yield f"{path}.{name}"
        if is_dataclass(inner := getattr(settings, name)):
            yield from _dotted_keys(inner, f"{path}.{name}")


def _nested(dotted: str, value: object) -> dict[str, Any]:
    first, _, rest = dotted.partition(".")
    return Step({first: _nested(rest, value) if rest else value})


def assignment(text: str) -> tuple[str, Any]:
    """The dotted key and the value of `--set KEY=VALUE`."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key or key.count(".") > MAX_CONFIG_DEPTH:
        raise UsageError(f"--set {text!r} is not KEY=VALUE", "write it like --set mv.ties=random")
    if not value.startswith(("[", "{")):
        return key, value
    try:
        return key, _parse(value, None)
    except DataError as error:
        raise UsageError(f"--set {key}: {error.cause}", error.remedy) from None


def _locate(file: str | PathLike[str]) -> Path:
    path, shipped = Path(file), shipped_configs()
    if path.exists() and not path.is_dir():
        return path
    name = path.name.removesuffix(".yaml")
    if name in shipped and str(path.parent) in (".", "configs"):
        return shipped[name]
    raise UsageError(f"no config file or shipped config {str(file)!r}", suggest(name, shipped))


def _read(path: Path) -> dict[str, Any]:
    with path.open("rb") as stream:
        content = stream.read(MAX_CONFIG_BYTES + 1)
    if len(content) > MAX_CONFIG_BYTES:
        cause = f"a config may hold {MAX_CONFIG_BYTES >> 20} MB"
        raise DataError(cause, "pass data as INPUT, not as --config", Source(str(path)))
    values = _parse(content, str(path)) or {}
    if not isinstance(values, dict):
        raise DataError("not a config", "write `key: value` lines", Source(str(path), 1))
    return values


def _parse(content: str | bytes, file: str | None) -> Any:
    """YAML as dicts, lists and strings. Nothing is constructed, so no tag can run code."""
    import yaml

    try:
        root = yaml.compose(content, yaml.BaseLoader)
        return root and _plain(root, file, set())
    except RecursionError:
        raise DataError(_TOO_DEEP, "flatten it", Source(file or "")) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        remedy = "indent with spaces, and quote values that hold punctuation"
        raise DataError(f"bad YAML: {error.problem}", remedy, Source(file or "", line)) from None
    except yaml.YAMLError:
        raise DataError("not text in UTF-8", "save it as UTF-8", Source(file or "")) from None


def _plain(node: Any, file: str | None, seen: set[int], depth: int = 0) -> Any:
    """A YAML node's value, refusing what a config never needs. An alias is a node met twice."""

    def place(at: Any) -> Source:
        return Source(file or "", at.start_mark.line + 1)

    if depth > MAX_CONFIG_DEPTH:
        raise DataError(_TOO_DEEP, "flatten it", place(node))
    if id(node) in seen or node.tag.rpartition(":")[2] not in ("str", "seq", "map"):
        raise DataError("YAML tags and aliases are not read", "write the value out", place(node))
    seen.add(id(node))
    if node.id == "scalar":
        return node.value
    if node.id == "sequence":
        return [_plain(each, file, seen, depth + 1) for each in node.value]
    pairs = {}
    for key_node, value in node.value:
        name = _plain(key_node, file, seen, depth + 1)
        if not isinstance(name, str) or name in pairs:
            raise DataError(f"the key {name!r} is repeated or no name", "keep one", place(key_node))
        key = Key(name)
        if file is not None:
            key.source = place(key_node)
        pairs[key] = _plain(value, file, seen, depth + 1)
    return pairs
