"""The formats in which findings pass between Sidecar and other programs."""
