"""What a fitted model's features do to its scores."""
