"""The findings as sections. Each sentence is worded once, for the terminal and the page alike."""

from typing import get_args

from crowdtk.metrics.sections import Section, View
from crowdtk.report.findings import Examination
from crowdtk.report.views.agreement import agreement_sections
from crowdtk.report.views.annotators import annotator_sections
from crowdtk.report.views.audit import audit_sections
from crowdtk.report.views.overview import headline, overview_sections
from crowdtk.report.views.phrases import phrase_sections


def sections(examination: Examination) -> list[Section]:
    """The headline comes first. A task's own sections lead the overview, and end another view."""
    own = examination.sections
    found = [
        headline(examination),
        *(each for each in own if each.view == "overview"),
        *overview_sections(examination),
        *audit_sections(examination),
        *agreement_sections(examination),
        *annotator_sections(examination),
        *phrase_sections(examination),
        *(each for each in own if each.view != "overview"),
    ]
    return sorted(found, key=lambda each: get_args(View).index(each.view))
