"""The `datot` command."""
