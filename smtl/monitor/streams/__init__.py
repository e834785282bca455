"""What keeps the open steps of an operator that has to wait for later rows."""
