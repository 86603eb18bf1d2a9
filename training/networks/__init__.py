"""The networks. Each has an ImageNet encoder and a light decoder."""
