"""Spans: ranges of characters, aggregated as tags with a layer for each depth of nesting."""

from crowdtk.tasks.interface import Task

SPANS = Task("spans", "character spans", is_sequence=True)
