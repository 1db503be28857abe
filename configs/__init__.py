"""Training recipes, in TOML."""
