"""What the services and their clients share: start-up, credentials, limits, logs, metrics and connections."""
