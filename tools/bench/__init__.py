"""Benchmarks. Each module measures datot and its peers in one run, and prints the ratios with quality beside them."""
