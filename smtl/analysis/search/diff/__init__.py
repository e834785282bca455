"""`diff`: the situations in which two agents act differently."""
