"""`enhstream edit`: choose, correct and export in the browser."""
