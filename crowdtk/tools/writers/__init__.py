"""Files for annotation tools to import: labels, and tasks for another round."""
