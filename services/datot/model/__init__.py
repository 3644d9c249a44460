"""The stored model and the questions that it answers."""
