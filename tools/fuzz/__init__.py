"""Fuzz targets. Each module has SEEDS, and a `check(data)` that raises only when it has found a fault."""

TARGETS = ("logs", "tables", "dates", "authors", "urls", "manifest", "arrays", "wire")
