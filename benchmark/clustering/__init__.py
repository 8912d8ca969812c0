"""Martin et al.'s graph clustering: arrays in, arrays out."""
