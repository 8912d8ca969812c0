"""CyMorph and other measurements of a galaxy's shape: arrays in, numbers out."""
