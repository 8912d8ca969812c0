"""Convolutional networks and their one training loop: arrays in, arrays out."""
