"""The answers that need no model, read from the code graph, the project's own files and its history.

`explore` takes a question in English, and offers it to one module for each kind of question: `history`, `project`,
`routes`, `actions`, `settings` and `symbols`. Search hits stand in where none of them knows it. Every function here
blocks until the index is ready.
"""
