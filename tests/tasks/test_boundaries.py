"""Code outside the tasks and the tools' readers and writers knows tasks only by their interface."""

import ast
from pathlib import Path

import crowdtk
from crowdtk.tasks import TASKS

PACKAGE = Path(crowdtk.__file__).parent
# Each of these serves one task, or reads or writes a format that belongs to one.
MAY_NAME_TASKS = ("tasks/", "tools/", "reading/conll/", "writing/conll.py", "store/format1.py")


def named_tasks(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and f"{node.module}.".startswith("crowdtk.tasks."):
            names = [*node.module.split("."), *(each.name.lower() for each in node.names)]
            yield from (name for name in names if name in TASKS)


def test_no_other_module_names_a_task():
    paths = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    assert set(named_tasks(paths["tasks/__init__.py"])) == set(TASKS)
    others = {name: path for name, path in paths.items() if not name.startswith(MAY_NAME_TASKS)}
    assert {
        name: set(named_tasks(path)) for name, path in others.items() if any(named_tasks(path))
    } == {}
