"""The Reducer service: it adds up the mappers' changes, and refits."""
