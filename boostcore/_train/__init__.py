"""Training: parameters, hold-outs and the loop over rounds."""
