"""Opening the inputs, and handing each to the reader of its format."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from itertools import islice
from pathlib import Path

from crowdtk.data.account import listed
from crowdtk.errors import DataError, Source, UsageError
from crowdtk.format import Format
from crowdtk.reading import registry
from crowdtk.reading.conll.documents import read_files
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.paths import are_times, natural_key
from crowdtk.reading.join.rereading import Readings, collect_again
from crowdtk.reading.sources.inputs import File, Folder, Records, open_input, unpacked
from crowdtk.reading.sources.sheets import sheets_to_read
from crowdtk.reading.sources.workbook import is_workbook

Given = str | Path | Records
Found = tuple[File | Folder | Records, Format]


def find(inputs: Sequence[Given], collector: Collector) -> list[Found]:
    """Open the inputs, and pair each file, or each folder that is one export, with its format."""
    settings = collector.settings
    given = None if settings.format is None else registry.named(settings.format, "--from")
    found: list[Found] = []
    for each in dict.fromkeys(each if isinstance(each, Records) else str(each) for each in inputs):
        within = _in_input(each, given, collector)
        found += within
        for name in sorted((source.name for source, _ in within), key=natural_key):
            collector.order.setdefault(name, len(collector.order))
    titles = {each.sheet.title for each, _ in found if isinstance(each, File) and each.sheet}
    if unknown := [title for title in settings.sheets if title not in titles]:
        raise UsageError(f"--sheet: no input has a sheet {listed(unknown)}", "check its title")
    if inputs and not found and collector.expected is None:
        name = "<stdin>" if inputs[-1] == "-" else str(inputs[-1])
        raise DataError("the file is empty", "export it again", Source(name, 1))
    is_unknown = given is None and collector.expected is None
    if found and is_unknown and all(kind.name == "text" for _, kind in found):
        _refuse(found[0][0])
    return found


def collect(found: Sequence[Found], collector: Collector) -> None:
    is_conll = [kind.name in ("conll", "conllu") for _, kind in found]
    collector.origin["format"] = "conll" if any(is_conll) else next((k.name for _, k in found), "")
    tables = [
        (source, kind.name)
        for source, kind in found
        if kind.module == registry.NATIVE and not isinstance(source, Readings | Folder)
    ]
    native = import_module(registry.NATIVE).NativeInputs(tables, collector) if tables else None
    for position, (source, kind) in enumerate(found):
        if isinstance(source, Readings):
            collector.begin(source, kind.name)
            collect_again(source, collector)
        elif native is not None and kind.module == registry.NATIVE:
            collector.begin(source, kind.name)
            native.read(source)
        elif not is_conll[position]:
            collector.begin(source, kind.name)
            module = import_module(kind.module)
            (module.read if isinstance(source, File) else module.read_folder)(source, collector)
        elif not any(is_conll[:position]):  # they are read together, to match up their documents
            chosen = (each for each, wanted in zip(found, is_conll, strict=True) if wanted)
            files = [(file, each.name) for file, each in chosen if isinstance(file, File)]
            read_files(files, collector, len(found) == 1, collector.one_author)
    layout, told = collector.settings.layout, collector.account.interpretations.values()
    if layout != "auto" and not any(each.layout for each in told):
        cause = f"--layout {layout} fits no input: it is for tables of votes on whole items"
        raise UsageError(cause, "leave it out")


def _in_input(each: str | Records, given: Format | None, collector: Collector) -> list[Found]:
    if isinstance(each, Records):
        return [(each, registry.FORMATS["jsonl"])]
    opened = open_input(each, collector.account, collector.settings.encoding)
    if isinstance(opened, Folder):
        return _in_folder(opened, given, collector)
    if _is_blank(opened):
        collector.account.warn(f"{opened.name} is empty")
        return []
    return _in_file(opened, given, collector)


def _in_file(file: File, given: Format | None, collector: Collector) -> list[Found]:
    files = sheets_to_read(file, collector.settings.sheets) if is_workbook(file) else [file]
    if len(files) > 1:
        given = given or registry.FORMATS["xlsx"]
    return [(each, given or _detected(each, collector)) for each in files]


def _detected(file: File, collector: Collector) -> Format:
    """--layout says that a table without a header is no tool's."""
    found = registry.detect(file, collector.expected)
    is_table = found.name == "mace" and collector.settings.layout != "auto"
    return registry.FORMATS["csv"] if is_table else found


def _in_folder(folder: Folder, given: Format | None, collector: Collector) -> list[Found]:
    if given is not None and hasattr(import_module(given.module), "read_folder"):
        return [(each, given) for each in _by_time(folder)]
    for kind in registry.FORMATS.values() if given is None else ():
        if kind.claims_folder is not None and kind.claims_folder(folder):
            return [(each, kind) for each in _by_time(folder)]
    found: list[Found] = []
    ignored = []
    for file in folder.files:
        if (inner := unpacked(file)) is not None:
            found += _in_folder(inner, given, collector)
        elif _is_blank(file) or file.stem.lower() in ("readme", "license", "licence"):
            ignored.append(file.name)
        else:
            found += _in_file(file, given, collector)
    if given is None and any(kind.name != "text" for _, kind in found):
        ignored += [file.name for file, kind in found if kind.name == "text"]
        found = [(file, kind) for file, kind in found if kind.name != "text"]
    if not found:
        raise DataError("holds nothing to read", "name a folder of data files", Source(folder.name))
    if ignored:
        collector.account.warn(f"empty or in no known format, so not read: {listed(ignored)}")
    return found


def _by_time(folder: Folder) -> list[Folder]:
    """The exports in a folder that has one for each week or date; or else the folder itself."""
    deep = [file for file in folder.files if len(file.parts) > 2]
    if not deep or any(len(file.parts) == 2 for file in folder.files):
        return [folder]
    exports = defaultdict(list)
    for file in deep:
        exports[file.parts[0]].append(replace(file, parts=file.parts[1:]))
    if not are_times(set(exports)):
        return [folder]
    return [Folder(f"{folder.name}/{name}", files) for name, files in exports.items()]


def _is_blank(file: File) -> bool:
    return len(file.start) < 1000 and not file.start.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")


def _refuse(source: File | Folder | Records) -> None:
    if isinstance(source, File):
        if source.start.startswith(b"\xd0\xcf\x11\xe0"):
            cause = "an old or encrypted Excel workbook"
            raise DataError(cause, "save it as xlsx or CSV, without a password", source.source())
        list(islice(source.blocks(), 2))  # says so if it is not text at all
    remedy = f"name it with --from: {', '.join(registry.FORMATS)}"
    raise DataError("found no answers in any known format", remedy, Source(source.name, 1))
