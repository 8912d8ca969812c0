"""Scores and statistics from per-galaxy predictions."""
