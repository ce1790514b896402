"""What every task's part `agreement` must satisfy, and that the report needs no more than it."""

import re

import crowdtk
from crowdtk.tasks import CLASSES
from tests.tasks.least_agreement import LeastCrowd
from tests.tasks.samples import SAMPLES, each_task


def report_on(task, *inputs, **options):
    settings = {"input.task": task.name}
    return crowdtk.build_report(*inputs, method="mv", settings=settings, **options)


@each_task("agreement")
def test_the_leading_figures_lie_within_their_intervals(task):
    found = report_on(task, *SAMPLES[task.name].crowd).findings
    agreement = found["agreement"]
    assert agreement["lead"]
    for value, (low, high) in (agreement["overall"][name].values() for name in agreement["lead"]):
        assert low <= value <= high <= 1
    for each in found["annotators"]:
        assert each["interval"][0] <= each["reliability"] <= each["interval"][1] <= 1


@each_task("agreement")
def test_agreement_does_not_depend_on_the_method_or_the_gold(task):
    sample, settings = SAMPLES[task.name], {"input.task": task.name}
    fitted = crowdtk.build_report(*sample.crowd, gold=sample.gold, settings=settings).findings
    voted = report_on(task, *sample.crowd).findings
    assert fitted["agreement"]["overall"] == voted["agreement"]["overall"]


@each_task("agreement")
def test_every_form_of_the_report_has_the_leading_figure(task, tmp_path):
    report = report_on(task, *SAMPLES[task.name].crowd)
    (line,) = re.findall(r"95% intervals\n  [^:]+: (\S+) \((.*)\)", report.summary())
    for name in ("report.html", "methods.md"):
        report.write(tmp_path / name)
        assert all(each in (tmp_path / name).read_text("utf-8") for each in line)


def test_a_task_with_the_least_has_a_whole_report(monkeypatch, tmp_path):
    monkeypatch.setitem(vars(CLASSES), "agreement", LeastCrowd)
    report = report_on(CLASSES, *SAMPLES["classes"].crowd)
    for words in ("A leads.", "1.500 (1.000 to 2.000)", "80.0%", "Position lean", "Evenness"):
        assert words in report.summary()
    (section,) = report.findings["sections"]
    assert [each["kind"] for each in section["parts"]] == ["sentences", "interval_plot", "heat_map"]
    for name in ("r.html", "r.md", "r.csv"):
        report.write(tmp_path / name)
    assert "lean" in (tmp_path / "r.csv").read_text("utf-8")
