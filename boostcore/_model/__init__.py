"""Fitted models: trees, prediction and the file format. Nothing here knows about training."""
