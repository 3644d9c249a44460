"""Sources become events, and events become shards of tokens."""
