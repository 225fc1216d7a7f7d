"""Experiments on any dataset. Each is a function from a `Study` to its `Finding`s."""
