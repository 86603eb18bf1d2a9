"""Pipelines as Python programs use them."""
