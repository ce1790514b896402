"""`build_report`, which is the command `report`."""

import os
from collections.abc import Sequence
from pathlib import PurePath

from typing_extensions import Unpack

from crowdtk import files
from crowdtk.api import requirements
from crowdtk.api.inputs import FilePath, Input
from crowdtk.api.records import by_question, per_question, plain
from crowdtk.api.run import Options, Run
from crowdtk.errors import DataError, UsageError, about, counted, suggest
from crowdtk.report.annotator_table import annotator_table
from crowdtk.report.findings import ByColumn, Examination, examine
from crowdtk.report.methods import methods
from crowdtk.report.page import page
from crowdtk.report.settings import ReportSettings
from crowdtk.report.summary import summary
from crowdtk.text.spreadsheet import write_rows

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


class Report:
    """`findings` is what `report --json` prints."""

    def __init__(self, questions: Sequence[Examination], settings: ReportSettings) -> None:
        self._questions, self._settings = questions, settings
        names = [each.dataset.question for each in questions]
        self.findings = plain(by_question(names, [each.findings for each in questions]))

    def __repr__(self) -> str:
        return f"<Report: {counted(len(self._questions), 'question')}; see .findings and .write()>"

    def summary(self) -> str:
        """What the command prints."""
        return summary(self._questions)

    def write(self, path: FilePath) -> None:
        """Write the HTML page; to .csv or .tsv, a row per annotator; to .md, text for a paper."""
        suffix = PurePath(path).suffix.lower()
        with files.atomic_write(os.fspath(path)) as stream:
            if suffix in _SEPARATORS:
                rows = annotator_table(per_question(self.findings))
                write_rows(rows, stream, _SEPARATORS[suffix])
            elif suffix == ".md":
                stream.write(methods(self._questions, self._settings).encode())
            else:
                stream.write(page(self._questions, self._settings))


def build_report(
    *inputs: Input,
    gold: Input | None = None,
    by: str | None = None,
    bias: str | None = None,
    require: requirements.Require = (),
    **options: Unpack[Options],
) -> Report:
    """Agreement, each annotator's reliability, and the page for reviewing items.

    `by` names a column whose groups are compared, and `bias` one that answers may move with.
    """
    run, required = Run(options, "report"), requirements.parse(require)
    columns = ByColumn(by, bias)
    readings = run.read(inputs, fields=[each for each in columns if each is not None])
    if not any(len(each.dataset.answered()[0]) for each in readings):
        raise DataError("the input has no answers to report on", "add the annotators' files")
    questions = []
    for reading, truth in zip(readings, run.gold(gold, readings), strict=True):
        question = reading.dataset.question
        if not len(reading.dataset.answered()[0]):
            run.warn(about(question, ["there are no answers to report on"]))
            continue
        (result,) = run.aggregate([reading])
        is_usable = gold is not None or run.scores(result.consensus, truth, asked=False)
        usable = truth if is_usable else None
        questions.append(examine(result, run.config, reading.account, usable, columns))
        if scores := questions[-1].findings["gold"]:
            run.warn(about(question, scores["notes"]))
    settings = run.config.section(ReportSettings)
    known = dict.fromkeys(key.name for each in questions for key in each.coefficients.overall)
    for name in (each for each in settings.lead if each not in known):
        raise UsageError(f"report.lead: these answers have no {name!r}", suggest(name, known))
    report = Report(questions, settings)
    report.findings |= requirements.checked(required, report.findings)
    return report
