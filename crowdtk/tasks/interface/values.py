"""How a task's answers are read, joined into a data set and written."""


class Values:
    """TRANSITIONAL: its owner defines it."""
