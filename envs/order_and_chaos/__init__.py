"""Order and Chaos: rules, encoding, notation and drawing."""
