"""One module for each framework or template language, with its `RULES`. A new module needs no other change."""
