"""Prompts, objects, and following them through a video."""
