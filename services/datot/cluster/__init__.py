"""What the master, mappers and reducers share."""
