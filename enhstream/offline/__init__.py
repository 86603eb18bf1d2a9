"""Data sets, metrics, evaluation and parameter search, on ordinary pipelines."""
