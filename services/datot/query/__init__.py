"""The Query service: a model's answers over gRPC."""
