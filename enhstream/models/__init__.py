"""The networks: ours, with their weights, and users' own."""
