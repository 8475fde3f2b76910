"""Running tasks: states, concurrency, waiting and cancelling. Knows nothing of agents."""
