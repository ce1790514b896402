"""How a task's annotators are compared with each other."""


class Agreement:
    """TRANSITIONAL: its owner defines it."""
