"""Image-graph mathematics: plain functions on arrays."""
