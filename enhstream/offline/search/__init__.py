"""Parameter search: a search file, its trials, and an honest account of what they found."""
