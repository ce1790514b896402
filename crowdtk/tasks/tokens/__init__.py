"""Tokens: one tag for each token. The tags may spell spans."""

from crowdtk.tasks.interface import Task

TOKENS = Task("tokens", "a tag per token", is_sequence=True)
