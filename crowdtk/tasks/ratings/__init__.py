"""Ratings: one grade on a scale for each item."""

from crowdtk.tasks.interface import Task

RATINGS = Task("ratings", "a rating of the whole item")
