"""The parts of the models for token tags and spans."""
