"""Results that a plain table does not suit, each in a module that a `Display` names.

Each has `view(result, width)`, which returns a rich renderable. It takes the place of the table;
the headline and notes are printed round it. Users' text goes through `layout.plain`, never into
markup.
"""
