"""The signs by which each tool's export is told from the start of a file."""

import re
from itertools import islice
from pathlib import Path

from crowdtk.reading.layout.names import known_roles
from crowdtk.reading.sources.inputs import File, Folder
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import Table
from crowdtk.tools import record_signs

IP_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}|([0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}", re.IGNORECASE)
POTATO_FILES = ("user_state", "annotated_instances")

_NOT_DOCCANO = {"item", "task", "annotator", "worker", "spans", "tokens"}
_MOST_MACE_LABELS = 50
_WEBANNO = "#FORMAT=WebAnno TSV"
_INCEPTION_SUFFIXES = (".tsv", ".conll", ".conllu", ".zip", ".xmi", ".xml")


def label_studio(probe: Probe) -> bool:
    if {"annotation_id", "annotator", "lead_time"} <= _names(probe) | probe.keys:
        return True
    return "item" not in probe.keys and any(map(record_signs.is_label_studio_record, probe.records))


def label_studio_storage(folder: Folder) -> bool:
    """One folder with a task or an annotation per file, which is named by its number."""
    is_flat = len({file.parts[:-1] for file in folder.files}) == 1
    if not is_flat or not all(file.stem.isdecimal() for file in folder.files):
        return False
    firsts = (Probe(file).records for file in folder.files)
    return all(len(each) == 1 and record_signs.is_label_studio_record(each[0]) for each in firsts)


def prodigy(probe: Probe) -> bool:
    return not {"item", "annotator"} <= probe.keys and any(
        "_input_hash" in record
        or "_task_hash" in record
        or (record.get("answer") == "accept" and not record.keys().isdisjoint({"spans", "accept"}))
        or {"crowdtk", "meta"} <= record.keys()
        for record in probe.records
    )


def argilla(probe: Probe) -> bool:
    keys = probe.keys | set(probe.columns)
    by_id = (each for record in probe.records[:1] for each in islice(record.values(), 1))
    return (
        {"fields", "responses"} <= probe.keys
        or "_server_id" in keys
        or any(key.endswith(".responses.users") for key in keys)
        or (
            "external_id" in probe.keys
            and any(map(record_signs.has_argilla_responses, probe.records))
        )
        or any(isinstance(each, dict) and "_server_id" in each for each in by_id)
    )


def doccano(probe: Probe) -> bool:
    """Its choices never repeat, as a list of votes does. Its metadata comes before the label."""
    if probe.records:
        signed = not probe.keys.isdisjoint({"Comments", "crowdtk", "annotation_approver"})
        lists = (each["label"] for each in probe.records if isinstance(each.get("label"), list))
        are_votes = any(
            len(set(map(str, each))) < len(each) and not isinstance(each[0], list) for each in lists
        )
        possible = signed or (probe.keys.isdisjoint(_NOT_DOCCANO) and not are_votes)
        return possible and any(map(record_signs.is_doccano_record, probe.records))
    names = _names(probe) - {""}
    has_content = not names.isdisjoint(("text", "filename"))
    is_in_order = len(names) == 4 or list(filter(None, probe.columns))[-2:] == ["label", "Comments"]
    is_recent = {"id", "label", "comments"} <= names and has_content and is_in_order
    is_possible = is_recent or names == {"id", "data", "label"}
    return is_possible and "annotator" not in known_roles(probe.columns)


def brat(probe: Probe) -> bool:
    return probe.file.suffix == ".ann"


def brat_folder(folder: Folder) -> bool:
    return any(file.suffix == ".ann" for file in folder.files)


def inception(probe: Probe) -> bool:
    is_xmi = probe.file.suffix == ".xmi" and "uima" in probe.head
    is_cas = is_xmi or (probe.file.suffix == ".json" and "%FEATURE_STRUCTURES" in probe.keys)
    return is_cas or _is_webanno(probe) or inception_spans(probe)


def inception_spans(probe: Probe) -> bool:
    """Its `text` is the span's own, where another list of spans may have the whole document's."""
    if not {"doc", "user", "begin", "end", "text", "label"} <= probe.keys | set(probe.columns):
        return False
    cells = probe.table.sample if probe.table else []
    rows = probe.records or [dict(zip(probe.columns, each, strict=False)) for each in cells]
    return 2 * sum(map(record_signs.has_only_its_text, rows)) > len(rows)


def inception_folder(folder: Folder) -> bool:
    return inception_project(folder) or webanno_folder(folder)


def inception_project(folder: Folder) -> bool:
    return any(map(_is_in_project, folder.files))


def webanno_folder(folder: Folder) -> bool:
    files = [file for file in folder.files if file.suffix not in (".txt", ".md")]
    return bool(files) and all(each.suffix == ".tsv" and _is_webanno(Probe(each)) for each in files)


def potato(probe: Probe) -> bool:
    names = _names(probe)
    if "instance_id" in names and not names.isdisjoint(("user", "user_id")):
        is_dotted = probe.columns[:2] == ["instance_id", "user_id"] and len(names) > 2
        is_dotted &= all("." in name for name in probe.columns[2:])
        return is_dotted or any(":::" in name for name in names)
    return (
        not probe.keys.isdisjoint(("instance_id_to_label_to_value", "instance_id_ordering"))
        or {"label_annotations", "span_annotations"} <= probe.keys
        or {"instance_id", "user_id", "labels", "spans", "links"} <= probe.keys
    )


def potato_folder(folder: Folder) -> bool:
    return any(file.stem in POTATO_FILES and potato(Probe(file)) for file in folder.files)


def sagemaker(probe: Probe) -> bool:
    values = (value for record in probe.records for value in record.values())
    firsts = (each[0] if isinstance(each, list) and each else each for each in values)
    return any(
        {"answerContent", "workerId"} <= each.keys()
        or str(each.get("type")).startswith("groundtruth/")
        for each in firsts
        if isinstance(each, dict)
    )


def sagemaker_folder(folder: Folder) -> bool:
    return any("worker-response" in Path(file.name).parts for file in folder.files)


def mturk(probe: Probe) -> bool:
    names = _names(probe)
    return "workerid" in names and any(name.startswith("answer.") for name in names)


def toloka(probe: Probe) -> bool:
    return any(re.match(r"(output|assignment):.", name) for name in _names(probe))


def crowdflower(probe: Probe) -> bool:
    """Also one that has lost its header, so that no other reader's error quotes a worker's row."""
    results = (record.get("results") for record in probe.records)
    if any(isinstance(each, dict) and "judgments" in each for each in results):
        return True
    headless = len(probe.columns) > 5 and any(map(IP_ADDRESS.fullmatch, probe.columns))
    return headless or not _names(probe).isdisjoint({"_unit_id", "_worker_id", "_tainted", "_ip"})


def mace(probe: Probe) -> bool:
    """A table with no header and no ids: a few labels fill every row, the first one too."""
    if probe.file.suffix == ".key":
        return all(len(line.split()) < 2 and "," not in line for line in probe.lines)
    if probe.records or len(probe.columns) < 2 or len(known_roles(probe.columns)) > 1:
        return False
    sample = Table(probe.file, header=False).sample
    rows = [[cell.strip() for cell in row] for row in sample if len(row) > 1 or row[0].strip()]
    if len(rows) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    first = [cell for cell in rows[0] if cell]
    later = {cell for row in rows[1:] for cell in row if cell}
    has_gaps = any("" in row for row in rows)
    numbers_columns = rows[0] in (
        [str(number + start) for number in range(len(rows[0]))] for start in (0, 1)
    )
    could_be_triples = len(rows[0]) == 3 and len({tuple(row[:2]) for row in rows}) == len(rows)
    could_have_ids = len(rows) > 3 and len({row[0] for row in rows}) == len(rows)
    others = {cell for row in rows for cell in row[1:]}
    begins_with_tokens = 2 * sum(not row[0] or row[0] in others for row in rows) < len(rows)
    return (
        len(later) <= _MOST_MACE_LABELS
        and not begins_with_tokens
        and 2 * sum(cell in later or first.count(cell) > 1 for cell in first) > len(first)
        and not (numbers_columns or could_have_ids or (could_be_triples and not has_gaps))
    )


def _names(probe: Probe) -> set[str]:
    return {column.strip().lower() for column in probe.columns}


def _is_webanno(probe: Probe) -> bool:
    return any(line.lstrip('" ').startswith(_WEBANNO) for line in probe.lines[:5])


def _is_in_project(file: File) -> bool:
    if file.stem.startswith("exportedproject") or file.stem in ("CURATION_USER", "INITIAL_CAS"):
        return True
    if len(file.parts) < 2 or file.suffix not in _INCEPTION_SUFFIXES:
        return False
    # A document's folder keeps the document's extension: annotation/news.txt/ann.tsv
    return file.parts[-2].endswith(".txt") or (
        file.parts[-3:-2] == ("annotation",) and _is_webanno(Probe(file))
    )
