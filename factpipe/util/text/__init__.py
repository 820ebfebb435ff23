"""Plain text tools that know nothing of claims or models."""
