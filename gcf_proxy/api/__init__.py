"""The pipeline with its state: `Session` for programs, and `Scope`, which the relay shares."""
