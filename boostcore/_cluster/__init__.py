"""Training and predicting on Dask. Only these modules import it."""
