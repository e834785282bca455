"""`why`: what comes before a failure, and not before other endings."""
