"""Choices: any number of labels for each item, each of which is a class of yes or no."""

from crowdtk.tasks.classes import CLASSES
from crowdtk.tasks.interface import Task

CHOICES = Task(
    "choices",
    "choices for the whole item",
    {name: each._replace(uses=(*each.uses, "covers")) for name, each in CLASSES.methods.items()},
)
