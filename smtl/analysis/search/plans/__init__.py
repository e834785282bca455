"""An agent's plan: the events that most of its episodes pass in one order.

`events` lists what comes about once in an episode, `routes` puts those in order, `stages` says what
a plan is, and `finding.plan_of` is the entry point. `chains` gives a plan's routes as formulas.
"""
