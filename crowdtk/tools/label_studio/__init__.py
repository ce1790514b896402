"""Label Studio: its JSON, JSON-MIN and CSV exports."""

from crowdtk.errors import Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values as records
from crowdtk.reading.sources.inputs import File, Folder, unpacked
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.tasks import RELATIONS
from crowdtk.tools.export.fields import folded
from crowdtk.tools.imports import IMPORTED_TASKS
from crowdtk.tools.label_studio.flat import read_rows
from crowdtk.tools.label_studio.full import is_record, read_tasks

_WRITTEN = (*IMPORTED_TASKS, RELATIONS)


def is_export(probe: Probe) -> bool:
    if {"annotation_id", "annotator", "lead_time"} <= folded(probe.columns) | probe.keys:
        return True
    return "item" not in probe.keys and any(map(is_record, probe.records))


def is_storage(folder: Folder) -> bool:
    """One folder with a task or an annotation per file, which is named by its number."""
    is_flat = len({file.parts[:-1] for file in folder.files}) == 1
    if not is_flat or not all(file.stem.isdecimal() for file in folder.files):
        return False
    firsts = (Probe(file).records for file in folder.files)
    return all(len(each) == 1 and is_record(each[0]) for each in firsts)


def read(file: File, collector: Collector) -> None:
    probe = Probe(file)
    if not probe.is_json:
        table = DelimitedText(file)
        table.named("annotator")
        read_rows(list(table.records()), file, collector, is_csv=True)
    elif "annotator" in probe.keys:
        read_rows(list(records.objects(file)), file, collector, is_csv=False)
    else:
        read_tasks(list(records.objects(file)), file.source(), collector)


def read_folder(folder: Folder, collector: Collector) -> None:
    """Cloud storage is one export, since no single file of it shows all the controls."""
    if is_storage(folder):
        found = [each for file in folder.files for each in records.objects(file)]
        read_tasks(found, Source(folder.name), collector)
        return
    for file in folder.files:
        if (inner := unpacked(file)) is not None:
            read_folder(inner, collector)
        elif file.stem.lower() in ("readme", "license", "licence") or not file.start.strip():
            collector.account.warn(f"{file.name} holds no annotations and was not read")
        else:
            collector.begin(file, "label-studio")
            read(file, collector)


FORMAT = Format(
    "label-studio",
    __name__,
    is_export,
    is_storage,
    writes=_WRITTEN,
    writer=f"{__name__}.writer",
    keeps_gold=True,
)
PREDICTIONS_FORMAT = Format(
    "label-studio-predictions", __name__, writes=_WRITTEN, writer=f"{__name__}.predictions"
)
