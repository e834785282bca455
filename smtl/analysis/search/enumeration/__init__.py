"""Finds small formulas that separate two sets of traces, with no template.

`learner.learn` is the entry point. It holds traces out and calls `search`, whose rounds each fill a
`RoundMemory` with the candidates that `moves` lists. Every figure shown comes from the engine.
"""
