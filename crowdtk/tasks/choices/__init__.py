"""Choices: any number of labels for each item, each of which is a class of yes or no."""

from crowdtk.tasks.interface import Task

CHOICES = Task("choices", "choices for the whole item")
