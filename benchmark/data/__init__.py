"""Catalogues, image files, label schemes, splits, the simulator and the cache."""
