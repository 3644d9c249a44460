"""Collapsed Gibbs sampling in frozen rounds. docs/sampler.md explains the terms."""
