"""Label Studio: its JSON, JSON-MIN and CSV exports."""

from crowdtk.errors import Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values as records
from crowdtk.reading.sources.inputs import File, Folder, unpacked
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import Table
from crowdtk.tools import signs
from crowdtk.tools.label_studio.flat import read_rows
from crowdtk.tools.label_studio.full import read_tasks


def read(file: File, collector: Collector) -> None:
    probe = Probe(file)
    if not probe.is_json:
        table = Table(file)
        table.named("annotator")
        read_rows(list(table.records()), file, collector, is_csv=True)
    elif "annotator" in probe.keys:
        read_rows(list(records.objects(file)), file, collector, is_csv=False)
    else:
        read_tasks(list(records.objects(file)), file.source(), collector)


def read_folder(folder: Folder, collector: Collector) -> None:
    """Cloud storage is one export, since no single file of it shows all the controls."""
    if signs.label_studio_storage(folder):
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
