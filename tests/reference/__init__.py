"""The methods in plain float64 NumPy. Nothing here imports boostcore."""
