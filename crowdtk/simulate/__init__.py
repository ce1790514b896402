"""The parts of a simulated crowd that the tasks share."""
