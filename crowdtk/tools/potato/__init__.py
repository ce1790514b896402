"""potato: each user's saved state, or the annotated instances as JSONL or a table."""

from collections.abc import Sequence

from crowdtk.data.account import listed
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File, Folder
from crowdtk.reading.sources.probe import Probe
from crowdtk.tools.export import Export
from crowdtk.tools.export.fields import (
    folded,
)
from crowdtk.tools.potato.files import pages_in
from crowdtk.tools.potato.schemes import answered
from crowdtk.tools.potato.spans import span_controls

_FILES = ("user_state", "annotated_instances")
_BOOKKEEPING = ("annotation_order", "assigned_user_data", "task_assignment", "user_config")


def is_export(probe: Probe) -> bool:
    names = folded(probe.columns)
    if "instance_id" in names and not names.isdisjoint(("user", "user_id")):
        is_dotted = probe.columns[:2] == ["instance_id", "user_id"] and len(names) > 2
        is_dotted &= all("." in name for name in probe.columns[2:])
        return is_dotted or any(":::" in name for name in names)
    return (
        not probe.keys.isdisjoint(("instance_id_to_label_to_value", "instance_id_ordering"))
        or {"label_annotations", "span_annotations"} <= probe.keys
        or {"instance_id", "user_id", "labels", "spans", "links"} <= probe.keys
    )


def is_output_folder(folder: Folder) -> bool:
    return any(file.stem in _FILES and is_export(Probe(file)) for file in folder.files)


def read(file: File, collector: Collector) -> None:
    _read([file], file.source(), collector)


def read_folder(folder: Folder, collector: Collector) -> None:
    """Beside the users' folders lies a file that repeats what is in them."""
    files = [file for file in folder.files if file.stem in _FILES]
    if not files:
        raise DataError("found no annotations", "pass potato's output folder", Source(folder.name))
    parents = {file.parts[:-2] for file in files if len(file.parts) > 1}
    others = [file for file in folder.files if file.stem not in (*_FILES, *_BOOKKEEPING)]
    if others:
        names = listed(file.name for file in others)
        collector.account.warn(f"not read: {names}; name a file of texts as an input of its own")
    own = [file for file in files if file.parts[:-1] not in parents]
    _read(own, Source(folder.name), collector)


def _read(files: Sequence[File], source: Source, collector: Collector) -> None:
    pages = []
    for file in files:
        for page in pages_in(file, with_empty=collector.settings.empty != "unseen"):
            if str(page.submission.task_id).endswith(".html"):  # consent or survey questions
                collector.account.skip("survey", page.submission.source)
            else:
                pages.append(page)
    submissions, controls = answered(pages, collector)
    export = Export(submissions, collector, source, tool_id="instance_id", rates=True)
    export.read([*span_controls(pages, collector, source), *controls])


FORMAT = Format("potato", __name__, is_export, is_output_folder)
