"""What another answer to a task would be worth."""


class Selection:
    """TRANSITIONAL: its owner defines it."""
