"""Spans: ranges of characters, aggregated as tags with a layer for each depth of nesting."""

from crowdtk.tasks.interface import Task
from crowdtk.tasks.tokens import TOKENS

SPANS = Task("spans", "character spans", TOKENS.methods, is_sequence=True)
