"""The Master service: it queues jobs, and drives the workers through each."""
