"""`rules`: the agent's policy as a short ordered list, tested on unseen episodes."""
