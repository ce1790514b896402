"""Every format, and which one a file is in."""

from crowdtk.errors import UsageError, suggest
from crowdtk.format import Format
from crowdtk.reading.conll import signs
from crowdtk.reading.conll.formats import FORMATS as CONLL_FORMATS
from crowdtk.reading.sources import detection
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.tasks import Task
from crowdtk.tools import FORMATS as TOOL_FORMATS

NATIVE = "crowdtk.reading.layout.native"
_TABLE_WRITER = "crowdtk.writing.table"

# In the order in which they get to claim a file.
FORMATS = {
    each.name: each
    for each in (
        *TOOL_FORMATS,
        Format(
            "parquet",
            NATIVE,
            detection.is_parquet_file,
            writes_any=True,
            writer="crowdtk.writing.parquet",
            suffixes=(".parquet", ".pq"),
            keeps_gold=True,
        ),
        Format(
            "jsonl",
            NATIVE,
            detection.is_jsonl,
            writes_any=True,
            writer="crowdtk.writing.jsonl",
            suffixes=(".jsonl", ".ndjson", ".json"),
            keeps_gold=True,
        ),
        *CONLL_FORMATS,
        Format(
            "csv",
            NATIVE,
            detection.is_table,
            writes_any=True,
            writer=_TABLE_WRITER,
            suffixes=(".csv",),
        ),
        Format("tsv", NATIVE, writes_any=True, writer=_TABLE_WRITER, suffixes=(".tsv",)),
        Format("xlsx", NATIVE),
        Format("text", "crowdtk.reading.sources.text"),
    )
}


def names_for(flag: str) -> list[str]:
    return [
        each.name for each in FORMATS.values() if (each.writer if flag == "--to" else each.module)
    ]


def named(name: str, flag: str) -> Format:
    known = name.lower().replace("_", "-")
    if known not in FORMATS:
        raise UsageError(f"{flag}: unknown format {name!r}", suggest(known, names_for(flag)))
    if flag == "--from" and not FORMATS[known].module:
        raise UsageError(f"--from: {name!r} is only written", suggest("", names_for(flag)))
    return FORMATS[known]


def detect(file: File, expected: Task | None) -> Format:
    """The first format to claim the file. What none claims is plain text."""
    probe = Probe(file, expected)
    ruled_out = TOOL_FORMATS if detection.has_our_fields(probe) else ()
    for each in FORMATS.values():
        if each not in ruled_out and each.claims is not None and each.claims(probe):
            return each
    return FORMATS["conll" if signs.is_token_list(probe) else "text"]
