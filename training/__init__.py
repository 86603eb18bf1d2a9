"""Train the networks that enhstream ships: `python -m training RECIPE`."""
