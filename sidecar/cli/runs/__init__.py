"""A request on the command line: starting it, showing its progress and result, and applying what it proposes."""
