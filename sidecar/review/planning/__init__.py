"""The step that decides what a model is shown: the shards, their briefs, and what the cache already holds."""
