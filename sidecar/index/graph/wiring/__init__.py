"""What a framework joins by name alone: settings, variables, templates, props and the fields of models.

Nothing here is stored. A question searches for the name, and the frameworks' rules read the files that hold it.
"""
