"""Runs tasks: their states, concurrency, waiting, cancelling and conversations. It knows nothing of agents."""
