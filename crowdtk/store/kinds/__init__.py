"""The kinds of model that a file may hold. A kind's name is in users' files for ever."""

from crowdtk.models.schema import OneOf
from crowdtk.tasks.classes import schema as classes
from crowdtk.tasks.ratings import schema as ratings
from crowdtk.tasks.tokens import schema as sequences

LAYER = OneOf(**classes.KINDS, **ratings.KINDS, **sequences.KINDS)

# For each kind of format 1: from its plain data and labels to `{"kind", "model"}` in format 2.
FROM_FORMAT_1 = {**classes.FROM_FORMAT_1, **sequences.FROM_FORMAT_1}
