"""An application's entry points. They are worked out when a question needs them, from the files that declare them."""
