"""Classes: one label for each item."""

from crowdtk.tasks.interface import Task

CLASSES = Task("classes", "a label for the whole item")
