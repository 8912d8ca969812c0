"""The interchangeable classifiers, and balancing."""
