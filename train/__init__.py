"""PPO self-play."""
