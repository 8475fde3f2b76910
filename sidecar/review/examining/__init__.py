"""The step in which a model, or a guest, finds problems and then tries to refute them."""
