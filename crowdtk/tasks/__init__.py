"""Every task. Adding one takes a package beside the others, and its place in `TASKS`."""

from crowdtk.tasks.choices import CHOICES
from crowdtk.tasks.classes import CLASSES
from crowdtk.tasks.comparisons import COMPARISONS
from crowdtk.tasks.interface import Task
from crowdtk.tasks.ratings import RATINGS
from crowdtk.tasks.relations import RELATIONS
from crowdtk.tasks.spans import SPANS
from crowdtk.tasks.text import TEXT
from crowdtk.tasks.tokens import TOKENS

__all__ = [
    "CHOICES",
    "CLASSES",
    "COMPARISONS",
    "METHODS",
    "RATINGS",
    "RELATIONS",
    "SPANS",
    "TASKS",
    "TEXT",
    "TOKENS",
    "Task",
    "named",
]

_ALL = CLASSES, CHOICES, RATINGS, TOKENS, SPANS, RELATIONS, TEXT, COMPARISONS
TASKS = {task.name: task for task in _ALL}

METHODS = {name: method.about for task in TASKS.values() for name, method in task.methods.items()}


def named(name: str) -> Task:
    return TASKS[name]
