"""Kernels and engines: the mathematics, with no input or output."""
