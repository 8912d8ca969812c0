"""Astrophysical checks of a classified catalogue."""
