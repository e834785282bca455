"""The pictures, each in a module that a statement's `Display` names.

Each has `figure(result)`, which starts from `style.new_figure` and passes users' text through
`style.label`. It may also have `animation(result)`, a matplotlib animation for `.gif`, and
`caption(result)`, which tells the reader of a page what the picture shows. They are called, and
their results saved, by `rendering`, within the shared style.
"""
