"""The parts of the default model for classes."""
