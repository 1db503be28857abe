"""The PettingZoo, Gymnasium and batch adapters, each of which serves every game."""
