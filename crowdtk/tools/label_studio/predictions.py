"""A consensus for the tasks that a Label Studio project already has.

It is the body of a POST to /api/projects/ID/import/predictions, which creates no tasks.
"""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from crowdtk.errors import UsageError, counted
from crowdtk.tools.label_studio.project import Project
from crowdtk.tools.label_studio.writer import by_item, prediction, task_id, write_array
from crowdtk.writing.output import Output
from crowdtk.writing.settings import OutputSettings


def write_questions(outputs: Sequence[Output], stream: BinaryIO, _: OutputSettings) -> None:
    project = Project.of(outputs[0].origin)
    if outputs[0].annotators:
        remedy = "use it with aggregate or predict, or write annotations with --to label-studio"
        raise UsageError("label-studio-predictions holds one answer per item", remedy)
    if not any(task["id"] is not None for task in project.tasks.values()):
        remedy = (
            "give the project's JSON export as an input, or write new tasks with --to label-studio"
        )
        raise UsageError("no input has the ids of a Label Studio project's tasks", remedy)
    for output in outputs:
        if (tag := project.tag(output.question)).kind is None:
            output.notes.append(
                "the export has no annotation that names the control, so the predictions are for "
                f"{tag.from_name!r} on {tag.to_name!r}; for other names, annotate one task first"
            )
    write_array(_predictions(outputs, project), stream)


def _predictions(outputs: Sequence[Output], project: Project) -> Iterator[dict[str, Any]]:
    without_task, projects = 0, set()
    for item, answers in by_item(outputs, project):
        if (found := prediction(answers)) is None:
            continue
        if (number := task_id(item, answers, project)) is None:
            without_task += 1
        else:
            projects.add(str(project.tasks[item].get("project")))
            yield {"task": number, **found}
    notes = outputs[0].notes
    if without_task:
        notes.append(f"{counted(without_task, 'item')} left out for having no task in the export")
    if len(projects := projects - {"None"}) > 1:
        notes.append(
            f"the tasks belong to the projects {', '.join(sorted(projects))}, and Label Studio "
            "takes one project's predictions at a time; pass only that project's export"
        )
