"""Networks, the checkpoints that hold them, and the agent that plays by one."""
