"""Judging a model on documents that it has not seen. docs/evaluation.md defines the measures."""
