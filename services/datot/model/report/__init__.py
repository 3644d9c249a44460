"""A model as one HTML page that works offline, and as data for pyLDAvis."""
