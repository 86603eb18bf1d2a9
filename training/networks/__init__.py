"""The networks. All but the matte have an ImageNet encoder and a light decoder."""
