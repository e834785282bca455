"""The logs of LLM agents. Each vendor's module turns its shapes into those of `messages`."""
