"""What all statements share: their description, the session that runs them, and sets."""
