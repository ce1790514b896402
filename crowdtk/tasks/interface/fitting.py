"""How a task's consensus is inferred, and how a model of it is saved and applied."""


class Fitting:
    """TRANSITIONAL: its owner defines it."""
