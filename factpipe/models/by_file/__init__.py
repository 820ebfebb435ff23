"""Models that are reached by carrying files to them and back."""
