"""A throwaway Kubernetes API server and AWS emulator for tests and the demo: docs/sandbox.md."""
