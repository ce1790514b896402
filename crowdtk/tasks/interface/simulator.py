"""How a crowd's answers to a task are made from gold."""


class Simulator:
    """TRANSITIONAL: its owner defines it."""
