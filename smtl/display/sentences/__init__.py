"""What each search has to say, in plain sentences: a module for each."""
