"""How a task's answers are compared with the gold."""


class Scoring:
    """TRANSITIONAL: its owner defines it."""
