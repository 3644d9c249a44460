"""The training loop, and what keeps it running."""
