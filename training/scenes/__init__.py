"""Pictures and clips with known masks, made afresh from the labelled data."""
