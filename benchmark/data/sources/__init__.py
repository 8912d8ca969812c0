"""The public archives behind the named data sets."""
