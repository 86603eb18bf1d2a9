"""The methods of the `segment` stage."""
