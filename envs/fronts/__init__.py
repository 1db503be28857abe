"""The PettingZoo, Gymnasium and batch fronts, each of which serves every game."""
