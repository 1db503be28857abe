"""The machinery that compiles and steps any game's rules. Not public."""
