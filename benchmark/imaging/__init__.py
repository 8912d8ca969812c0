"""Sky, detection, moments and stretches, shared by every method."""
