"""Ratings: a true value per item, which raters see through their own bias, spread and noise."""
