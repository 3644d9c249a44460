"""The Mapper service: it reads the data, and samples its shards."""
