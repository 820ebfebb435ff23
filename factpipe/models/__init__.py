"""The one gateway to every model."""
