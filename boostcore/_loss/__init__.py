"""Losses, their links, and metrics."""
