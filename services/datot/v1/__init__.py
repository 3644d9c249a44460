"""Messages and stubs generated from protos/datot/v1 by tools/generate_protos.py."""
