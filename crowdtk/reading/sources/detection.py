"""How the formats that belong to no tool are told apart by content."""

from crowdtk.reading.layout.names import known_roles
from crowdtk.reading.sources.parquet import is_parquet
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.workbook import is_workbook

_OUR_FIELDS = (("item", "task"), ("annotator", "worker"), ("label", "labels", "spans"))


def has_our_fields(probe: Probe) -> bool:
    """Whether it names items, annotators and answers as we do, whatever else it holds."""
    names = probe.keys or set(probe.columns)
    is_doccanos = not names.isdisjoint(("Comments", "crowdtk"))  # it spreads metadata among its own
    return not is_doccanos and all(not names.isdisjoint(each) for each in _OUR_FIELDS)


def is_parquet_file(probe: Probe) -> bool:
    return is_parquet(probe.file)


def is_jsonl(probe: Probe) -> bool:
    return probe.is_json or probe.file.suffix in (".jsonl", ".ndjson", ".json")


def is_table(probe: Probe) -> bool:
    if is_workbook(probe.file) or probe.file.suffix in (".csv", ".tsv", ".tab"):
        return True
    named = known_roles(probe.columns)
    if probe.expected is not None and not named:  # lines to label may each hold a comma or a tab
        return False
    return len(probe.columns) > 1 and (len(named) > 1 or is_delimited(probe, tabs=True))


def is_delimited(probe: Probe, tabs: bool = False) -> bool:
    """Whether the rows are as wide as the header, with none of prose's spaces after commas."""
    table = probe.table
    if table is None or len(table.columns) < 2 or not table.sample:
        return False
    if table.delimiter == "\t" and not tabs:
        return False
    even = sum(len(row) == len(table.columns) for row in table.sample) >= 0.9 * len(table.sample)
    is_tabbed = table.delimiter == "\t" and len(table.columns) > 2
    header = probe.lines[min(table.header_line, len(probe.lines)) - 1]
    return (
        even
        and f"{table.delimiter} " not in header
        and (is_tabbed or max(map(len, table.columns)) < 40)
    )
