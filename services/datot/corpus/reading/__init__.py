"""Files and frames become batches of events."""
