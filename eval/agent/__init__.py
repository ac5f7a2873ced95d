"""The `agent` suite: a model does tasks in a tool loop, with and without the real proxy."""
